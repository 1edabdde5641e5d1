/** Sounds while an alarm is unacknowledged, the link is down, or this page has hung. */

import { type Now, now } from "./connection";
import { Store } from "./store";

const VOLUME = 0.15;
const ALARM_HZ = 880;
const NO_LINK_HZ = 440;
const BEEPS_PER_S = 2;
const HUNG_S = 4;

export const sound = new Store<"on" | "muted" | "blocked">("blocked");

function pitchOf({ link, status }: Now): number | null {
  if (status) return status.alarms.some(({ acknowledged }) => !acknowledged) ? ALARM_HZ : null;
  return link === "connecting" ? null : NO_LINK_HZ;
}

/** The beeps are timed by the audio clock, which goes on in a hidden tab and a hung page. */
export function startSiren(): void {
  const audio = new AudioContext();
  const tone = new OscillatorNode(audio, { type: "triangle", frequency: NO_LINK_HZ });
  const beat = new OscillatorNode(audio, { type: "square", frequency: BEEPS_PER_S });
  const [beeps, volume] = [new GainNode(audio), new GainNode(audio, { gain: 0 })];
  beat.connect(beeps.gain);
  tone.connect(beeps).connect(volume).connect(audio.destination);
  tone.start();
  beat.start();

  const steer = () => {
    const [pitch, loud] = [pitchOf(now.value), sound.value === "on" ? VOLUME : 0];
    tone.frequency.value = pitch ?? NO_LINK_HZ;
    volume.gain.cancelScheduledValues(0).setValueAtTime(pitch ? loud : 0, audio.currentTime);
    volume.gain.setValueAtTime(loud, audio.currentTime + HUNG_S);
  };
  now.subscribe(steer);
  sound.subscribe(steer);

  const report = () => sound.value === "muted" || sound.set(audio.state === "running" ? "on" : "blocked");
  audio.onstatechange = report;
  report();
  // A browser allows sound only once its user has touched the page.
  for (const type of ["click", "keyup"]) {
    addEventListener(type, () => audio.resume().then(report, report));
  }
}
