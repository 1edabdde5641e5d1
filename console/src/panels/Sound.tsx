import { sound } from "../live/siren";
import { useStore } from "../live/store";

const LOOKS = {
  on: { text: "Sound is on", tone: "dim", hint: "Mute this window" },
  muted: { text: "Sound is muted", tone: "filled caution", hint: "Let alarms sound again" },
  blocked: { text: "Sound blocked", tone: "caution", hint: "The browser waits for a click or a key" },
};

export function Sound() {
  const state = useStore(sound);
  const { text, tone, hint } = LOOKS[state];
  // From "blocked", the click itself starts the sound.
  const toggle = () => sound.set(state === "on" ? "muted" : "blocked");
  return (
    <button type="button" className={`sound ${tone}`} title={hint} onClick={toggle}>
      {text}
    </button>
  );
}
