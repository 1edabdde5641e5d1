import type { ReactNode } from "react";

interface Props {
  title: string;
  tools?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, tools, children }: Props) {
  return (
    <section className={`panel ${title.toLowerCase()}`} aria-label={title}>
      <header>
        <h2>{title}</h2>
        {tools}
      </header>
      <div className="body">{children}</div>
    </section>
  );
}

export function NoLiveData() {
  return <p className="empty caution">No live data</p>;
}
