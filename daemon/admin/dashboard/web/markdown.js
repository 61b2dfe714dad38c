// A scene as Markdown, for a ticket or a chat. Times are in UTC, since its readers may be anywhere.
import {count, counted, duration, figure, percent} from "./format.js";
import {
  describeLength, describePlace, describeSite, describeUse, factsOfCulprit, factsOfGc, factsOfGroup, idleLast,
  isIdle, marksOf,
} from "./phrases.js";
import {periodOf} from "./stretch.js";
import {headlineOf} from "./verdict.js";
import {NO_DIAGNOSIS, VERDICTS, circumstancesOf, diagnosisOf} from "./verdicts.js";

/** A message is to stay readable; the report file has the rest. */
const MOST_GROUPS = 5;
const MOST_ROUTES = 5;
const MOST_EPISODES = 20;

/** @param {string} text */
const oneLine = text => text.replace(/[\r\n]+/g, " ");
/** @param {number} timeMs */
const utc = timeMs => new Date(timeMs).toISOString().replace("T", " ").replace(/\.\d+Z$/, " UTC");

/**
 * Text that may hold users' names, with all that could begin markup or a link escaped.
 * @param {string} text
 */
function prose(text) {
  return oneLine(text).replace(/[\\`*_[\]<>&|~#$@]|:(?=\/\/)/g, "\\$&");
}

/**
 * More backticks than the text has in a row, so that it cannot end its own code span or block.
 * @param {string} text
 * @param {number} least
 */
function fenceFor(text, least) {
  return "`".repeat(Math.max(least, ...(text.match(/`+/g) || []).map(run => run.length + 1)));
}

/** @param {string} text */
function code(text) {
  const fence = fenceFor(text, 1);
  const padding = text.includes("`") ? " " : "";
  return fence + padding + oneLine(text) + padding + fence;
}

/** @param {Record<string, string>} facts */
function factList(facts) {
  const known = Object.entries(facts).filter(([, text]) => text);
  return known.map(([label, text]) => `- ${label}: ${text.split("\n").map(code).join(", ")}`).join("\n");
}

/**
 * @param {string} title
 * @param {string} body
 */
function section(title, body) {
  return body && `### ${title}\n\n${body}`;
}

/** @param {Api.StackGroup} group */
function describeGroup(group) {
  const {count: threads, lane, site, frames} = group;
  if (isIdle(group)) return counted(threads, "idle worker");
  const noun = marksOf(group).length > 0 ? `${marksOf(group).join(" ")} thread` : "worker";
  const lines = frames.map(frame => oneLine(describeSite(frame))).join("\n");
  const fence = fenceFor(lines, 3);
  return [
    `${counted(threads, noun)}${lane || site ? `: ${code(describePlace({lane, site}))}` : ""}`,
    factList(factsOfGroup(group)),
    lines && `${fence}\n${lines}\n${fence}`,
  ].filter(Boolean).join("\n\n");
}

/** @param {Api.Route} route */
function describeRoute({route, active, finished_per_second, handler_p99_ms}) {
  const figures = [
    figure(active, value => `${count(value)} active`, ""),
    figure(finished_per_second, value => `${count(value)} done a second`, ""),
    figure(handler_p99_ms, ms => `p99 ${duration(ms)} in the handler, without the wait for a worker`, ""),
  ];
  return `- ${code(route)}: ${figures.filter(Boolean).join(", ")}`;
}

/** @param {Api.Circumstances} circumstances */
function describeCircumstances({gc, routes, resources}) {
  const queues = resources.filter(({waiters}) => waiters > 0);
  return [
    section("Garbage collector", gc ? factList(factsOfGc(gc)) : ""),
    section("Queues", queues.map(queue => `- ${code(queue.name)}: ${describeUse(queue)}`).join("\n")),
    section("Busiest routes", routes.slice(0, MOST_ROUTES).map(describeRoute).join("\n")),
  ];
}

/** @param {Api.Episode} episode */
function describePeaks({peaks}) {
  return factList({
    "Threads": figure(peaks.threads, count, ""),
    "Blocked": figure(peaks.blocked, count, ""),
    "Queued": figure(peaks.queued, count, ""),
    "Oldest queued item": figure(peaks.oldest_queued_ms, duration, ""),
    "CPU": figure(peaks.cpu_percent, percent, ""),
  });
}

/** @param {Scene} scene */
function describeTime({status, episode, stretch}) {
  if (status) return `At ${utc(status.time_ms)}.`;
  const {fromMs, toMs} = episode ? periodOf(episode) : stretch;
  const period = `${utc(fromMs)} to ${utc(toMs)}`;
  return episode ? `Episode ${episode.id}, from ${period}: ${describeLength(episode)}.` : `From ${period}.`;
}

/**
 * @param {Scene} scene
 * @param {string} url Of the same view; empty for none.
 */
export function markdownOf(scene, url) {
  const {address, episode, stretch, stacks} = scene;
  const {summary, advice, culprit, deadlocks = []} = diagnosisOf(scene) || NO_DIAGNOSIS;
  const groups = stacks ? idleLast(stacks.groups) : [];
  const age = stacks && groups.length > 0 ? [`${stacks.note}.`] : [];
  const episodes = episode ? [] : stretch.episodes;
  const more = (/** @type {number} */ left, /** @type {string} */ noun) => (
    left > 0 ? `\n\nAnd ${counted(left, noun)}.` : "");
  const cycles = deadlocks.map(cycle => (
    `- ${[...cycle, cycle[0]].map(describePlace).map(code).join(" waits for ")}`));
  const changes = stretch.events.map(({time_ms, text}) => `- ${utc(time_ms)}: ${prose(text)}`);
  const listed = episodes.slice(-MOST_EPISODES).map(each => (
    `- ${utc(each.start_ms)}: ${VERDICTS[each.verdict].title}, ${describeLength(each)}`));
  return [
    `## ${headlineOf(scene).title}: ${code(address.source)}`,
    describeTime(scene) + (url && ` [Open in poolwatch](<${url}>)`),
    prose(summary),
    section("Culprit", culprit ? factList({"Lane": culprit.lane || "", ...factsOfCulprit(culprit)}) : ""),
    section("Deadlocks", cycles.join("\n")),
    section("What to do", prose(advice)),
    ...describeCircumstances(circumstancesOf(scene)),
    section("Peaks", episode ? describePeaks(episode) : ""),
    section("Episodes", listed.join("\n") + more(episodes.length - MOST_EPISODES, "earlier episode")),
    section("Changes", changes.join("\n")),
    section("Stacks", [...age, ...groups.slice(0, MOST_GROUPS).map(describeGroup)].join("\n\n") +
      more(groups.length - MOST_GROUPS, "smaller group")),
  ].filter(Boolean).join("\n\n") + "\n";
}
