// The page's own types that many of its files use.

type Children = import("./vendor/preact.js").ComponentChildren;
type Book = import("./core/book.js").Book;
type Typed = { currentTarget: { value: string } };

/** What the address says. A part that it leaves out is empty. */
type Place = Record<
  | "view"
  | "book"
  /** What is open beside the view, the book that it is `in` if that is another, and its page. */
  | ("key" | "chat" | "document" | "in" | "part")
  /** The memory in the editor. */
  | "edit"
  /** Of lists. */
  | ("q" | "tag" | "type" | "project" | "month" | "archived" | "exact" | "more" | "order" | "page" | "select")
  /** Of the graph, consolidation and the review. */
  | ("at" | "plan" | "preview" | "kind" | "depth"),
  string
>;

interface ViewProps {
  here: Place;
  overview?: Overview;
}

interface Sending {
  file?: Blob;
  signal?: AbortSignal;
  onStep?: (step: Step) => void;
}

interface Answer<Data> {
  data?: Data;
  error?: unknown;
  /** Whether it answers the present question, rather than an earlier one or none. */
  isCurrent: boolean;
}

interface Loaded<Data> extends Omit<Answer<Data>, "isCurrent"> {
  asked: string;
  /** The revision at which it began. */
  seen: number;
  restsUntil: number;
}
