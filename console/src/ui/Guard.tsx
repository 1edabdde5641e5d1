import type { ReactNode } from "react";
import { ErrorBoundary } from "react-error-boundary";

/** Keeps a widget's failure to itself. */
export function Guard({ name, children }: { name: string; children: ReactNode }) {
  return (
    <ErrorBoundary
      fallbackRender={({ resetErrorBoundary }) => (
        <p className="empty danger" role="alert">
          {name} failed to draw.{" "}
          <button type="button" onClick={resetErrorBoundary}>
            Retry
          </button>
        </p>
      )}
    >
      {children}
    </ErrorBoundary>
  );
}
