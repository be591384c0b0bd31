import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

export function SignIn({ wasRefused, onToken }: { wasRefused: boolean; onToken(token: string): void }): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    document.title = 'Sign in · Davit';
    field.current?.focus();
  }, []);
  const submit = (event: Event): void => {
    event.preventDefault();
    onToken(field.current?.value.trim() ?? '');
  };
  return (
    <form class="card sign-in" onSubmit={submit}>
      <h1>Sign in</h1>
      {wasRefused && (
        <p class="notice bad" role="alert">
          The server did not take that token. It may be mistyped, or have expired.
        </p>
      )}
      <label for="token">Token</label>
      <input
        id="token"
        ref={field}
        type="password"
        autocomplete="off"
        required
        pattern="\s*[!-~]+\s*"
        title="A token is one word of ASCII characters."
        aria-describedby="token-help"
      />
      <p id="token-help" class="muted">
        The server's <code>DAVIT_TOKEN</code>, or any caller's. It stays in this tab until you close it.
      </p>
      <button type="submit" class="primary">
        Sign in
      </button>
    </form>
  );
}
