// The top of the page: whether the pool is the bottleneck, which code is to blame, and what to do.
import {find, setFacts, setRows, setText, setTexts} from "./dom.js";
import {describeCalmEnd, headlineOfEnding} from "./ended.js";
import {describePlace, factsOfCulprit} from "./phrases.js";
import {NO_DIAGNOSIS, VERDICTS, diagnosisOf} from "./verdicts.js";

const section = find("#verdict");
/** A longer summary, as of routes with long names, takes the whole width above the culprit and the advice. */
const MOST_LETTERS_IN_A_COLUMN = 400;
const MOST_LETTERS_BESIDE_A_WIDE_CULPRIT = 250;

/**
 * @param {Scene} scene
 * @returns {{tone: string, title: string, meaning: string}}
 */
export function headlineOf(scene) {
  const {status, episode, stretch, ending} = scene;
  if (ending) return headlineOfEnding(ending);
  const diagnosis = diagnosisOf(scene);
  if (!diagnosis) {
    const title = stretch.samples.length > 0 ? "No episode" : "No samples";
    return {tone: "unknown", title, meaning: "in this range"};
  }
  if (status && status.draining && status.verdict === "healthy") {
    return {tone: "unknown", title: "Draining", meaning: "The daemon is shutting down"};
  }
  const headline = {tone: diagnosis.verdict, ...VERDICTS[diagnosis.verdict]};
  if (!status && !episode) {
    const {length} = stretch.episodes;
    return {...headline, meaning: length > 1 ? `The worst of ${length} episodes` : "The range's one episode"};
  }
  const held = status ? status.lanes.filter(lane => lane.held_by_limit).length : 0;
  const areSeveralHeld = diagnosis.verdict === "lane_limited" && held > 1;
  return areSeveralHeld ? {...headline, meaning: `${held} lanes wait behind their limits`} : headline;
}

/** @param {Scene} scene */
export function showVerdict(scene) {
  const {tone, title, meaning} = headlineOf(scene);
  const {summary, advice, culprit, deadlocks = []} = diagnosisOf(scene) || NO_DIAGNOSIS;
  section.dataset.verdict = tone;
  setTexts(section, {
    "h1": title,
    ".meaning": meaning,
    ".summary": summary || (scene.ending ? describeCalmEnd(scene.ending) : ""),
    ".lane": culprit && culprit.lane || "",
    ".advice": advice,
  });
  setFacts(find(".culprit dl", section), culprit ? factsOfCulprit(culprit) : {});
  find(".culprit", section).hidden = !culprit;
  find(".remedy", section).hidden = !advice;
  section.classList.toggle("ended", Boolean(scene.ending));
  section.classList.toggle("long-advice", advice.length > MOST_LETTERS_BESIDE_A_WIDE_CULPRIT);
  section.classList.toggle("long-summary", summary.length > MOST_LETTERS_IN_A_COLUMN);
  setRows(find(".deadlocks", section), "#deadlock-template", deadlocks, (row, cycle) => {
    setRows(find("ol", row), "#item-template", cycle.map(describePlace), setText);
  });
}
