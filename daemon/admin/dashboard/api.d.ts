// As much of the admin API as the page uses: see docs/admin-api.md. What a source cannot know is null.
declare namespace Api {
  type Verdict = "stuck" | "starved" | "at_max_threads" | "lane_limited" | "cpu_saturated" | "gc_paused"
    | "unknown" | "compensating" | "healthy";
  type Figure = number | null;

  interface Source { name: string; kind: "pool" | "probe" | "dotnet" }
  type Identity = Record<"namespace" | "pod" | "container" | "workload" | "version", string | null>;
  interface ListedSource extends Source { pid: Figure; identity: Identity; verdict: Verdict; summary: string }
  /** Its verdict and summary are those of its last answer. */
  interface EndedSource extends ListedSource {
    ended_ms: number;
    in_trouble: boolean;
    replaced: boolean;
    episode: Episode | null;
  }
  interface Sources { sources: ListedSource[]; ended: EndedSource[] }
  interface RecordedSource extends Source { last_ms: number }

  interface Site { function: string; file: string | null; line: Figure }
  interface Place { lane: string | null; site: Site | null }
  type WaitKind = "sleep" | "lock" | "task" | "permit" | "socket" | "file" | "other";
  type ThreadKind = "worker" | "dedicated";
  interface Holder extends Place {
    thread_id: Figure;
    thread: ThreadKind | null;
    waits_for: WaitKind | null;
    probable: boolean;
  }
  interface WaitsFor {
    kind: WaitKind | null;
    name: string | null;
    peer: string | null;
    holder: Holder | null;
    detail: "native_call" | "standard_output" | "connection_pool" | "parallel_loop" | null;
    library_call: Site | null;
  }
  interface Caller { site: Site; count: number }
  interface StackGroup extends Place {
    count: number;
    waits_for: WaitsFor | null;
    frames: Site[];
    thread: ThreadKind;
    work: "awaited" | "background" | "listener";
    blocked_ms: Figure;
    callers: Caller[];
  }
  interface Stacks { groups: StackGroup[]; taken_ms: Figure }
  interface Culprit extends Place { origin: string; waits_in: string; waits_for: WaitsFor | null; callers: Caller[] }

  /** What a status says of now, and an episode of its worst moment. */
  interface Diagnosis {
    verdict: Verdict;
    summary: string;
    advice: string;
    culprit: Culprit | null;
    deadlocks?: Place[][];
  }

  interface Lane {
    name: string;
    origin: string;
    running: number;
    blocked: number;
    queued: number;
    oldest_queued_ms: Figure;
    completed_per_second: Figure;
    max_concurrency: number;
    limit: number;
    held_by_limit: boolean;
    limit_is_shared: boolean;
  }

  interface Holding extends Place { count: number; longest_ms: number }
  interface Resource {
    name: string;
    kind: string;
    capacity: Figure;
    in_use: number;
    waiters: number;
    full_for_ms: Figure;
    holders: Holding[];
  }

  interface Route {
    route: string;
    active: Figure;
    piles_up: boolean;
    finished_per_second: Figure;
    handler_p50_ms: Figure;
    handler_p99_ms: Figure;
  }
  interface Gc { pause_percent: Figure; longest_pause_ms: Figure; heap_bytes: Record<string, number> | null }

  interface Circumstances { gc: Gc | null; routes: Route[]; resources: Resource[] }

  interface Adjustment { time_ms: number; lane: string | null; from: number; to: number; reason: string }
  interface Relief { min_threads: number; original_min_threads: number; until_ms: number }
  interface Limits { min_threads?: number; max_threads?: number; lanes?: Record<string, number> }

  interface Status extends Diagnosis, Circumstances {
    time_ms: number;
    version: string;
    pool: string;
    kind: Source["kind"];
    identity: Identity;
    policy: string | null;
    runtime: string | null;
    draining: boolean;
    limits: {min_threads: Figure, max_threads: Figure, token_required: boolean};
    relief: Relief | null;
    relief_mode: "never" | "on-request" | "auto";
    threads: {total: Figure, running: Figure, blocked: Figure, idle: Figure};
    queued: Figure;
    oldest_queued_ms: Figure;
    completed_per_second: Figure;
    process: {pid: Figure, start_ms: Figure, processor_count: Figure, cpu_percent: Figure} | null;
    lanes: Lane[];
    adjustments: Adjustment[];
    recording: {retention_ms: number, error: string | null} | null;
  }

  type Columns = {time_ms: number[]} & Record<string, Figure[]>;
  interface Event { time_ms: number; kind: "start" | "stop" | "limits" | "relief"; text: string }

  /** A history lists its episodes without the optional fields. */
  interface Episode extends Diagnosis {
    id: number;
    start_ms: number;
    duration_ms: number;
    ongoing: boolean;
    cut_off: boolean;
    peaks: Record<"threads" | "blocked" | "queued" | "oldest_queued_ms" | "cpu_percent", Figure>;
    samples?: Columns;
    stacks?: StackGroup[];
    stacks_taken_ms?: Figure;
    circumstances?: Circumstances;
  }

  interface History { time_ms: number; step_ms: number; samples: Columns; episodes: Episode[]; events: Event[] }

  interface Report {
    version: string;
    generated_ms: number;
    source: Source;
    episode: Episode | null;
    history: History;
  }
}
