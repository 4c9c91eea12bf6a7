// The parts of the JSON report that the page uses; see docs/report-format.md.

interface Frame {
  function: string;
  file: string;
  line: number;
  module: string;
  offset: string;
  source?: string;
  recursive?: boolean;
  binding?: boolean;
  wrapper?: boolean;
  library?: boolean;
}

interface ObjectTotal {
  object: string;
  count: number;
  bytes?: number;
}

interface ObjectsFrom extends ObjectTotal {
  stack: Frame[];
}

interface Related {
  object?: string;
  error?: string;
  step?: number;
  role: string;
  count: number;
  bytes?: number;
  call: string;
  kernels?: string[];
  stack: Frame[];
}

// What a finding and each of its parts have alike.
interface Evidence extends ObjectTotal {
  kind: string;
  severity: string;
  change?: string;
  measure?: string;
  calls: string[];
  kernels: string[];
  names?: string[];
  processes: number[];
  related: Related[];
}

interface Finding extends Evidence {
  summary: string;
  stack: Frame[];
  holds: ObjectTotal[];
  holds_tree?: (ObjectTotal & { depth: number })[];
  parts?: Partial<Evidence>[];
}

interface Failure {
  microseconds: number;
  call: string;
  error: string;
  requested_bytes?: number;
  device_memory?: number;
  largest_allocation?: number;
  leads?: boolean;
}

interface ProcessHistory {
  microseconds: number[];
  memory: number[];
  depth: number[];
  proven_depth: number[];
  held_bytes: number[];
  objects: { object: string; count: number[]; bytes?: number[] }[];
  queues: { created: Frame[]; first: number; depth: number[] }[];
  live_bytes?: number[];
  paths?: { object: string; stack: Frame[]; first: number; bytes: number[] }[];
  peak_microseconds?: number;
  highest_bytes?: number[];
  released_bytes?: number[];
  resolution_microseconds?: number;
  failures?: Failure[];
  owners?: Record<"objects" | "held" | "driver" | "program" | "rest", number[]>;
}

interface AuditedProcess {
  pid: number;
  rank?: string;
  host?: string;
  command: string[];
  history?: ProcessHistory;
  peak?: { bytes: number; paths: ObjectsFrom[] };
  state?: { paths?: ObjectsFrom[]; changes?: ObjectsFrom[] };
}

interface AuditReport {
  verdict: string;
  gaps: string[];
  suppressed: number;
  suppressed_findings?: Finding[];
  baseline?: { known: Finding[]; fixed: Finding[] };
  processes: AuditedProcess[];
  findings: Finding[];
}

// The rest is what page_view.cpp adds to the report, and what the chart library has.

type Row = [label: string, text: string];

interface Words {
  summary: string;
  rows: Row[];
  shares: [process: number, count: number, bytes: number][];
}

interface EntryWords extends Words {
  is_list?: boolean;
  in_full?: boolean;
  members?: Words[]; // one for each finding, if there are several
}

interface Entry extends EntryWords {
  findings: Finding[];
}

interface View {
  folder: string;
  status?: number;
  summary: string;
  next_steps: Row[];
  name_for_fixed: string;
  introductions: Record<string, string>;
  rules: string[];
  hints: string[];
  processes: { name: string; ending: string; rows: Row[] }[];
  entries: (EntryWords & { findings: number[] })[];
  known: Words[];
  suppressed: Words[];
}

declare class Dygraph {
  constructor(container: HTMLElement, rows: (number | null)[][], options: object);
  updateOptions(options: object): void;
  xAxisRange(): number[];
  yAxisRange(): number[];
  toDomXCoord(time: number): number;
  toDomYCoord(value: number): number;
  toDataXCoord(x: number): number;
  toDataYCoord(y: number): number;
  destroy(): void;
}

interface PlotEvent {
  dygraph: Dygraph;
  drawingContext: CanvasRenderingContext2D;
  plotArea: { x: number; y: number; w: number; h: number };
}
