import "./people.css";
import { usePolled } from "../live/polling";
import { useStore } from "../live/store";
import type { StandProps } from "../panels/props";
import { Fact } from "../ui/Fact";
import { Guard } from "../ui/Guard";
import { Panel } from "../ui/Panel";
import { type Crew, HandOver } from "./HandOver";
import { SignOut } from "./SignOut";
import { me, signInAddress } from "./session";

const RECIPES: [task: string, command: string][] = [
  ["Make an account", "hotfire user add NAME --role operator"],
  ["Change a role", "hotfire user role NAME viewer"],
  ["Change a password", "hotfire user password NAME"],
  ["Remove someone", "hotfire user remove NAME"],
  ["Make a token for a script", "hotfire user token create NAME LABEL"],
  ["End a token", "hotfire user token revoke NAME LABEL"],
];

function You({ crew }: { crew: Crew | undefined }) {
  const person = useStore(me);
  if (!person) {
    return (
      <Panel title="You">
        <a href={signInAddress()}>Sign in</a>
      </Panel>
    );
  }
  return (
    <Panel title="You" tools={<SignOut />}>
      <div className="hand-over">
        <p>
          Signed in as <b>{person.name}</b>, {person.role === "viewer" ? "a viewer" : "an operator"}.
        </p>
        {person.by_link && (
          <p className="caution">
            There are no accounts, so everyone with the printed link is "operator" and shares control.
          </p>
        )}
        <HandOver crew={crew} me={person} />
      </div>
    </Panel>
  );
}

function Connected({ crew }: { crew: Crew | undefined }) {
  const people = usePolled("/api/people");
  const control = (name: string) => (crew?.holder === name ? "holds" : crew?.asking.includes(name) && "asks");
  return (
    <Panel title="Connected">
      {people ? (
        <table>
          <thead>
            <tr>
              <th>Name</th>
              <th>Role</th>
              <th>From</th>
              <th>Control</th>
            </tr>
          </thead>
          <tbody>
            {people.map(({ name, role, address, by_token }) => (
              <tr key={`${name} ${address} ${by_token}`}>
                <th scope="row">{name}</th>
                <td>{role}</td>
                <td>
                  {address}
                  {by_token && " (script)"}
                </td>
                <td>{crew ? control(name) : "unknown"}</td>
              </tr>
            ))}
          </tbody>
        </table>
      ) : (
        <p className="dim">No answer from the server.</p>
      )}
    </Panel>
  );
}

export function AccountPage({ status }: StandProps) {
  return (
    <main className="account-page">
      <Guard name="The account">
        <You crew={status?.crew} />
      </Guard>
      <Guard name="The list">
        <Connected crew={status?.crew} />
      </Guard>
      <Panel title="Accounts and tokens">
        <p>
          They are managed in a terminal on the server, with the same <b>--data</b> as the stand. A change
          takes effect at once. The first account ends the printed link.
        </p>
        <dl>
          {RECIPES.map(([task, line]) => (
            <Fact key={task} name={task}>
              {line}
            </Fact>
          ))}
        </dl>
      </Panel>
    </main>
  );
}
