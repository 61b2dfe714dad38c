// Sources that have ended: what the page calls them, and which part of their past it opens.
import {addressOfEpisode} from "./address.js";
import {SECOND_MS, moment} from "./format.js";
import {VERDICTS} from "./verdicts.js";

/**
 * Only an end in trouble gets a verdict's colour, so that a rollout does not look like an incident.
 * @param {Api.EndedSource} ending
 * @returns {{tone: Api.Verdict, title: string, meaning: string}}
 */
export function headlineOfEnding({in_trouble, verdict, pid, kind, ended_ms}) {
  const state = VERDICTS[verdict].title.replace(/^[A-Z](?=[a-z])/, letter => letter.toLowerCase());
  const subject = kind === "dotnet" && pid !== null ? `Process ${pid}` : "It";
  const meaning = `${subject} ended at ${moment(ended_ms)}`;
  return in_trouble ? {tone: verdict, title: `Ended while ${state}`, meaning}
    : {tone: "unknown", title: "Ended", meaning};
}

/**
 * For an end that was not in trouble. The daemon cannot see an exit code, so this claims no cause.
 * @param {Api.EndedSource} ending
 */
export function describeCalmEnd({verdict}) {
  return verdict === "unknown" ? "It had no verdict when it ended."
    : "No work was waiting when it last answered.";
}

/**
 * The episode in which it ended or, with none, its last minutes.
 * @param {Api.EndedSource} ending
 * @param {number} spanMs
 * @returns {Partial<Address>}
 */
export function addressOfEnding({name, in_trouble, episode, ended_ms}, spanMs) {
  if (in_trouble && episode) return {source: name, ...addressOfEpisode(episode)};
  return {source: name, range: {fromMs: ended_ms - spanMs, toMs: ended_ms + SECOND_MS}};
}

/**
 * Whether the address shows the episode in which a source ended.
 * @param {Address} address
 * @param {Api.EndedSource} ending
 */
export function showsEnd(address, {in_trouble, episode}) {
  return in_trouble && episode !== null && episode.id === address.episode;
}
