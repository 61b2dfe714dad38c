// What the page's modules hand to each other.

interface Period { fromMs: number; toMs: number }

/** What the reader asked to see, as the URL keeps it. With neither an episode nor a range, it is live. */
interface Address {
  source: string | null;
  episode: number | null;
  /** When that episode began. A daemon with no state folder gives its number to another after a restart. */
  beganMs: number | null;
  range: Period | null;
  /** How far back the live charts reach. */
  spanMs: number;
}

/** One row of a history, by the API's column names. */
type Sample = {time_ms: number} & Record<string, Api.Figure>;

/** What the charts draw. Each list is oldest first. */
interface Stretch extends Period {
  samples: Sample[];
  stepMs: number;
  episodes: Api.Episode[];
  events: Api.Event[];
  /** A time that was sampled throughout, though few of those samples were kept. */
  thinned?: Period;
}

/** All that is on screen about one source, whether it came from a daemon or from a report. */
interface Scene {
  address: Address & {source: string};
  /** Only while the scene is live, so that figures of now never stand beside those of the past. */
  status: Api.Status | null;
  episode: Api.Episode | null;
  stretch: Stretch;
  /** The note says when they were taken, or why there are none. */
  stacks: {groups: Api.StackGroup[], note: string} | null;
  /** Those to choose from, oldest first. */
  episodes: Api.Episode[];
  /** All that the charts can show. */
  kept: Period;
  /** The end of the source's process, if that is what the scene is about. */
  ending?: Api.EndedSource;
  /** While the scene is live: an earlier process of this name that ended in trouble. */
  predecessor?: Api.EndedSource;
}
