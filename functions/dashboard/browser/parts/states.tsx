import type { ComponentChildren, JSX } from 'preact';
import type { Reading } from '../reading.ts';

export function Loaded<T>({
  reading,
  children,
}: {
  reading: Reading<T>;
  children(value: T): ComponentChildren;
}): JSX.Element {
  const { value, error, isBusy, retry } = reading;
  return (
    <>
      {error && (
        <div class="notice bad" role="alert">
          <p>
            <strong>{value === undefined ? 'This cannot be shown' : 'This may be out of date'}:</strong> {error.message}
          </p>
          <button type="button" onClick={retry} aria-busy={isBusy}>
            Try again
          </button>
        </div>
      )}
      {value === undefined ? !error && <p class="loading">Loading…</p> : children(value)}
    </>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="card empty">
      <h2>{title}</h2>
      {children && <p class="muted">{children}</p>}
    </div>
  );
}

export function Warnings({ all }: { all: string[] }): JSX.Element | null {
  if (all.length === 0) return null;
  return (
    <ul class="notice warn" aria-label="Warnings">
      {[...new Set(all)].map((text) => (
        <li key={text}>{text}</li>
      ))}
    </ul>
  );
}
