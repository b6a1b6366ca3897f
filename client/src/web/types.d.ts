// The parts of the server's replies that the page reads. /openapi.json has them whole.

interface Memory {
  content: string;
  content_hash: string;
  tags: string[];
  memory_type: string | null;
  metadata: Record<string, unknown>;
  created_at_iso: string;
  updated_at_iso: string;
  state: "live" | "archived" | "trashed";
  superseded_by: string[];
  truncated?: boolean;
  chat?: InChat;
  book?: string;
  author?: string;
}

interface InChat {
  id: string;
  client: string;
  title: string;
  number: number;
  exchanges: number;
  previous: string | null;
  next: string | null;
}

interface Written {
  success: boolean;
  content_hash: string;
  near_duplicates: string[];
  credential: string | null;
}

interface MemoryPage {
  memories: Memory[];
  total: number;
  page: number;
  page_size: number;
  has_more: boolean;
}

interface Hit {
  memory: Memory;
  relevance_reason: string;
  parts: Record<"meaning" | "keywords" | "context" | "subject" | "date", number> & { similarity: number | null };
  rivals: string[];
}

interface Found {
  results: Hit[];
  is_weak: boolean;
  notes: string[];
}

type Versions = Record<"earlier" | "later" | "rivals", Memory[]>;

interface Conflict {
  original: Memory;
  rivals: Memory[];
}

interface Link {
  from: string;
  to: string;
  type: string;
}

interface Graph {
  nodes: { memory: Memory; distance: number }[];
  links: Link[];
  truncated: boolean;
  moments: string[];
}

interface Month {
  month: string;
  count: number;
}

interface SyncStatus {
  state: "off" | "synced" | "waiting" | "failing";
  remote: string | null;
  waiting: number;
  set_aside: number;
  set_aside_remedy: string | null;
  last_success: string | null;
  last_error: { at: string; message: string; remedy: string } | null;
}

type Names = { name: string; count: number }[];

interface Overview {
  counts: Record<"memories" | "archived" | "superseded" | "trashed" | "links", number>;
  chats: number;
  conflicts: number;
  sync: SyncStatus;
  tags: Names;
  types: Names;
  projects: Names;
}

interface Erased {
  memories: number;
  related: number;
  links: number;
  backups: string[];
}

type Totals = Record<
  "processed" | "associations" | "summaries" | "replaced" | "decisions" | "reflexions" | "sessions" | "forgotten",
  number
>;

interface Consolidation {
  groups: { kind: string; month: string | null; project: string | null; sources: number }[];
  totals: Totals;
  without_vectors: string | null;
}

interface Run {
  run: string;
  horizon: string | null;
  totals: Totals;
}

interface Ingested {
  chunks: Record<"stored" | "unchanged" | "left_deleted" | "removed", number>;
  warnings: string[];
}

interface Step {
  task: string;
  done: number;
  total: number | null;
}

/** One of the page's screens. It lives as long as the page, so it keeps what was typed into it. */
interface View {
  element: HTMLElement;
  /** Shows what the replica holds now. `key` is the memory that the address names, if any. */
  refresh(overview: Overview, key: string): Promise<void> | void;
}
