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
  trashed_at?: string;
  origin?: Origin | null;
  places?: { project?: string }[];
  credential?: string;
  chat?: InChat;
  book?: string;
  author?: string;
}

type Origin = Partial<Record<"user" | "device" | "client" | "branch", string>>;

interface Filing extends Pick<Memory, "content_hash" | "tags" | "memory_type"> {
  archived_at: string | null;
  project: string | null;
}

interface Updates {
  add_tags?: string[];
  remove_tags?: string[];
  memory_type?: string;
  metadata?: object;
  remove_metadata?: string[];
  archived?: boolean;
  archived_at?: string;
  deleted?: boolean;
  only_if_current?: boolean;
}

interface Chat {
  id: string;
  client: string;
  title: string;
  project: string | null;
  branch: string | null;
  ended_at: string;
  exchanges: number;
  is_subagent: boolean;
  parent: string | null;
}

interface InChat extends Chat {
  number: number;
}

interface Exchange {
  content_hash: string;
  started_at: string;
  request: string;
  answers: string[];
  files: string[];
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
}

interface Hit {
  memory: Memory;
  relevance_reason: string;
  parts: Record<"meaning" | "keywords" | "context" | "subject" | "date" | "change", number> & {
    similarity: number | null;
  };
  rivals: string[];
  later: string[];
  chat: InChat | null;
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

interface Doubt {
  kind: "conflict" | "outdated" | "duplicate" | "credential";
  memories: Memory[];
  original?: Memory;
  credential?: string | null;
}

interface Link {
  id: string;
  strength: number;
  context: string | null;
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
  is_read_only: boolean;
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
  shared_copies: Record<string, string[]>;
  digest: string;
}

interface Forgotten {
  chats: number;
  exchanges: number;
  also_in: Chat[];
  backups: string[];
}

type Scope = "read" | "write" | "admin";

interface BookFacts extends Record<"shared" | "current" | "read_only", boolean> {
  name: string;
  memories: number;
  sync: SyncStatus["state"];
  error: string | null;
}

interface Shelf {
  books: BookFacts[];
  scope: Scope;
}

interface Key {
  name: string;
  scope: Scope;
  created_at: string;
  client: string | null;
}

type Totals = Record<
  "processed" | "associations" | "summaries" | "replaced" | "decisions" | "reflexions" | "sessions" | "forgotten",
  number
>;

interface Consolidation {
  groups: { kind: string; month: string | null; project: string | null; sources: number }[];
  totals: Totals;
  without_vectors: string | null;
  digest: string;
}

interface Run {
  left: { run: string } & Record<"unarchived" | "summaries_removed" | "summaries_restored" | "links_removed", number>;
  record: { horizon: string | null; is_unfinished: boolean } | null;
}

interface Replaced {
  document: string;
  before: string[];
  digest: string;
}

interface Ingested {
  chunks: Record<"processed" | "stored" | "unchanged" | "left_deleted" | "removed", number>;
  warnings: string[];
  placed: Replaced;
}

interface Step {
  task: string;
  done: number;
  total: number | null;
}
