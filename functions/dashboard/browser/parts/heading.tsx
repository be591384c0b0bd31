import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface Props {
  title: string;
  trail?: [text: string, link: string][];
  badge?: ComponentChildren;
  children?: ComponentChildren;
}

/** A page's title. It takes the focus, as a page that had been loaded would, for keyboards and screen readers. */
export function Heading({ title, trail, badge, children }: Props): JSX.Element {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    document.title = `${title} · Davit`;
  }, [title]);
  useLayoutEffect(() => {
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  return (
    <>
      {trail && (
        <nav class="trail" aria-label="Breadcrumbs">
          {trail.map(([text, link]) => (
            <a key={link} href={link}>
              {text}
            </a>
          ))}
        </nav>
      )}
      <div class="heading">
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        <span role="status">{badge}</span>
        <div class="tools">{children}</div>
      </div>
    </>
  );
}

/** Those without a value are left out. */
export function Facts({ all }: { all: Record<string, ComponentChildren> }): JSX.Element {
  return (
    <dl class="facts">
      {Object.entries(all)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
