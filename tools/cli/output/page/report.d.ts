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

interface Finding extends ObjectTotal {
  kind: string;
  severity: string;
  summary: string;
  advice: string;
  change?: string;
  measure?: string;
  reason?: string;
  details: { label: string; text: string }[];
  figures: Record<string, number>;
  calls: string[];
  kernels: string[];
  names?: string[];
  processes: number[];
  stack: Frame[];
  related: Related[];
  holds: ObjectTotal[];
  holds_tree?: (ObjectTotal & { depth: number })[];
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
  failures?: { microseconds: number; call: string; error: string }[];
}

interface AuditedProcess {
  pid: number;
  rank?: string;
  command: string[];
  objects: number;
  commands: number;
  history?: ProcessHistory;
  launches?: number;
  peak?: { bytes: number; paths: ObjectsFrom[] };
  state?: { paths?: ObjectsFrom[]; changes?: ObjectsFrom[] };
}

interface AuditReport {
  verdict: string;
  gaps: string[];
  suppressed: number;
  suppressed_findings?: Finding[];
  suppressions: { rule: string; file: string; line: number; hits: number }[];
  baseline?: { known: Finding[]; fixed: Finding[] };
  processes: AuditedProcess[];
  findings: Finding[];
}

interface Entry {
  details?: Finding["details"];
  summary: string;
  advice: string;
  findings: Finding[];
}

// What html_report.cpp adds to the report.
interface View {
  folder: string;
  status: number;
  endings: string[];
  hints: string[];
  entries: { summary: string; advice: string; details?: Finding["details"]; findings: number[] }[];
}

declare class Dygraph {
  constructor(container: HTMLElement, rows: (number | null)[][], options: object);
  updateOptions(options: object): void;
  setSelection(row: number | false): void;
  xAxisRange(): number[];
  yAxisRange(): number[];
  destroy(): void;
}
