// The types that the browser's modules share. Those of the API are in api.d.ts.

/** What an element may hold. Anything falsy is left out. */
type Child = Node | string | number | boolean | Child[];
type Tag = keyof HTMLElementTagNameMap;
type Properties<T extends Tag> = Partial<HTMLElementTagNameMap[T]> & Record<`${string}-${string}`, string | boolean>;
type Action = () => unknown;
type Keys = Record<string, Action>;
type Session = { headers?: Record<string, string>; storagePrefix?: string; isLead?: boolean };

type Place = Pick<Api.Place, "path"> & Partial<Api.Place>;
type View = Api.ListingRequest["view"];
type OpenedCode = {
  overview: Partial<Api.CaseOverview>;
  path: string;
  view: View;
  listing: Partial<Api.Listing>;
  /** Neither the diff nor the repository has a file to show for the path. */
  isUnknown?: boolean;
  /** Where to open, as nearly as the listing allows. */
  near?: Place;
};
type Viewer = ReturnType<typeof import("../../reviewbench/web/assets/code/viewer.js").viewer>;
type ViewerState = Partial<Omit<OpenedCode, "listing">> & {
  case?: string;
  cited?: Place;
  rows: Api.Row[] & { texts?: string[] };
  start?: number;
  cursor?: number | null;
  anchor?: number | null;
};

type HeldCard = Api.Card & {
  revising?: Api.PastAnswer | null;
  interrupted?: boolean;
  evidence?: string;
  unticked?: string[];
};
type DeckState = Pick<Api.Deck, "done" | "left"> & {
  cards: HeldCard[];
  pace: number | null;
  loaded: boolean;
  trouble: string;
  canStop?: boolean;
};
type Choices = Pick<Api.Answer, "verdict" | "category" | "own_category" | "severity" | "origin">;
type Judgment = Choices & Pick<Api.Answer, "action" | "evidence">;
/** A step on the rating screen. A final one cannot be undone, and says why. */
type Undoable = {
  kind: "answer" | "split" | "step-back" | "come-back" | "refused" | "final";
  /** Of a split or a move, the same for each try. */
  id?: string;
  cards?: HeldCard[];
  ids?: string[];
  evidence?: string;
  unticked?: string[];
  claims?: string[];
  case?: string;
  why?: string;
};
type OutboxEntry = { name: string; answer: Api.Answer; claim: string; reason?: string };
type DeckPosition = Pick<Api.Answers, "showing" | "ahead">;

type Step = {
  kind: "restated" | "group" | "pair" | "reference" | "stands";
  wordings?: string[];
  pair?: string[];
  id?: number;
};
type DraftState = {
  version: string;
  groups: Api.MatchedGroup[];
  steps: Step[];
  taken: number;
  /** Wordings whose rating stands for their concern. */
  standing?: string[];
  /** The references that the case had. */
  references?: number[];
};
type Draft = ReturnType<typeof import("../../reviewbench/web/assets/matching/match-draft.js").draft>;
type StepContext = {
  screen: Api.MatchingScreen;
  work: Draft;
  ticked: string[];
  isUnfolded: boolean;
  unfold(): void;
  apply(change: Action): void;
  act(label: string, change: Action): HTMLButtonElement;
  showCode(place: Place): void;
  toggle(key: string): void;
  reject(wordings: string[]): void;
  save(): void;
};
type StepButton = [key: string, label: string, action: Action];
type StepView = {
  title: string;
  advice: string;
  place: Place;
  body: Child;
  extra?: Child;
  keys?: Keys;
  buttons: StepButton[];
  hasNoDefault?: boolean;
};
type StepDrawer = (context: StepContext, step: Step) => StepView;
