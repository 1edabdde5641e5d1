import type { ReactNode } from "react";
import { ErrorBoundary } from "react-error-boundary";

interface Props {
  name: string;
  onRetry?: () => void;
  children: ReactNode;
}

/** Keeps a widget's failure to itself. */
export function Guard({ name, onRetry, children }: Props) {
  return (
    <ErrorBoundary
      onReset={() => onRetry?.()}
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
