import { useState } from "react";
import { signOut } from "./session";

export function SignOut() {
  const [failed, setFailed] = useState(false);
  return (
    <>
      <button type="button" onClick={async () => setFailed(!(await signOut()))}>
        Sign out
      </button>
      {failed && (
        <span className="danger" role="alert">
          Still signed in: the server does not answer.
        </span>
      )}
    </>
  );
}
