// Generated from the pydantic models by `python -m tests.javascript.api_types`.
declare namespace Api {
  type Calls = {
    "answers": { request: Answers; reply: Receipt };
    "case": { request: CaseRequest; reply: CaseOverview };
    "code": { request: ListingRequest; reply: Listing };
    "come-back": { request: CaseRequest; reply: Record<string, never> };
    "deck": { request: DeckRequest; reply: Deck };
    "defects/next": { request: NextCandidateRequest; reply: CandidateScreen };
    "defects/rule": { request: RulingRequest; reply: Record<string, never> };
    "defects/undo": { request: TakeBackRequest; reply: Record<string, never> };
    "disagreements": { request: Record<string, never>; reply: Disagreements };
    "history": { request: HistoryRequest; reply: History };
    "matching/hold": { request: HoldRequest; reply: Record<string, never> };
    "matching/list": { request: Record<string, never>; reply: MatchingList };
    "matching/matched": { request: MatchedCasesRequest; reply: MatchedCases };
    "matching/open": { request: OpenRequest; reply: Opened };
    "matching/reject": { request: Rejection; reply: SavedEdit };
    "matching/save": { request: Matching; reply: SavedEdit };
    "reviews": { request: ReviewsRequest; reply: Reviews };
    "search": { request: SearchRequest; reply: SearchResult };
    "split": { request: SplitRequest; reply: SavedEdit };
    "step-back": { request: CaseRequest; reply: Record<string, never> };
    "todo": { request: Record<string, never>; reply: Todo };
    "undo": { request: SavedEdit; reply: Record<string, never> };
  };
  type Action = "rate" | "skip" | "undo";
  type Answer = {
    id: string;
    ticket: string;
    action?: Action | "flag";
    verdict?: Verdict | null;
    category?: Category | null;
    own_category?: string | null;
    severity?: Severity | null;
    origin?: Origin | null;
    evidence?: string;
    scores?: Record<string, number>;
    seconds?: number | null;
    replaces?: string | null;
    after?: string | null;
  };
  type Answers = {
    answers: Array<Answer>;
    showing?: string | null;
    ahead?: Array<string>;
  };
  type CandidateScreen = {
    candidate: ShownCandidate | null;
    waiting: number;
    accepted: number;
    rejected: number;
    last: LastRuling | null;
  };
  type Card = {
    ticket: string;
    case: string | null;
    claim: string;
    place: Place | null;
    needs_evidence: boolean;
    origin: Origin | null;
    own_categories: Record<string, Category>;
    practice: Practice | null;
  };
  type CaseOverview = {
    title: string;
    context: string;
    contract: string;
    policy: string;
    prior_comments: string;
    files: Array<ChangedFile>;
    has_diff: boolean;
    has_repository: boolean;
  };
  type CaseRequest = {
    case: string;
  };
  type Category = "runtime" | "test" | "maintainability" | "cosmetic";
  type ChangedFile = {
    path: string;
    status: string;
    added: number;
    removed: number;
    binary: boolean;
  };
  type Confidence = "stated" | "likely" | "possible";
  type Deck = {
    order: Array<string>;
    cards: Array<Card>;
    done: number;
    left: number;
    seconds_per_card: number | null;
    can_stop: boolean;
  };
  type DeckRequest = {
    showing?: string | null;
    holding?: Array<string>;
  };
  type Disagreement = {
    card: Card;
    opinions: Array<Opinion>;
    replaces: string | null;
    proposal: OwnProposal | null;
    is_my_turn: boolean;
    others: Array<string>;
    departed: Array<string>;
  };
  type Disagreements = {
    disagreements: Array<Disagreement>;
  };
  type EarlierChange = {
    files: number;
    lines: number;
    excerpt: ShownDiff | null;
    whole: ShownDiff;
  };
  type History = {
    answers: Array<PastAnswer>;
    more: boolean;
    stepped_back: Record<string, string>;
  };
  type HistoryRequest = {
    offset?: number;
  };
  type Hit = {
    path: string;
    line: number | null;
    text: string;
  };
  type HoldRequest = {
    case: string;
    keep: boolean;
  };
  type LastRuling = {
    id: number;
    decision: Ruling;
    fix: string;
  };
  type Listing = {
    rows: Array<Row> | null;
    colours_to_come: boolean;
  };
  type ListingRequest = {
    case: string;
    path: string;
    view: "diff" | "base" | "head";
    patient?: boolean;
  };
  type MatchedCase = {
    case: string;
    title: string;
    claim: string;
  };
  type MatchedCases = {
    cases: Array<MatchedCase>;
    more: boolean;
  };
  type MatchedCasesRequest = {
    offset?: number;
  };
  type MatchedGroupInput = {
    wordings: Array<string>;
    references?: Array<number>;
  };
  type MatchedGroup = {
    wordings: Array<string>;
    references: Array<number>;
  };
  type Matching = {
    id?: string | null;
    case: string;
    version: string;
    groups: Array<MatchedGroupInput>;
    standing?: Array<string>;
  };
  type MatchingList = {
    ready: number;
    waiting: number;
    matched: number;
  };
  type MatchingScreen = {
    case: string;
    version: string;
    is_matched: boolean;
    wordings: Record<string, ShownWording>;
    groups: Array<MatchedGroup>;
    near_misses: Array<[string, string]>;
    references: Array<ShownReference>;
    notes: Record<string, string>;
  };
  type NextCandidateRequest = {
    skipped?: Array<number>;
    first?: number | null;
  };
  type OpenRequest = {
    case?: string | null;
  };
  type Opened = {
    screen: MatchingScreen | null;
  };
  type Opinion = {
    rater: string;
    is_proposal: boolean;
    verdict: string;
    evidence: string;
    wording: string | null;
  };
  type Origin = "introduced" | "preexisting";
  type OwnProposal = {
    verdict: Verdict;
    category: Category | null;
    severity: Severity | null;
    origin: Origin | null;
    own_category: string | null;
    evidence: string | null;
  };
  type PastAnswer = {
    id: string;
    card: Card;
    verdict: string | null;
    category: string | null;
    own_category: string | null;
    severity: string | null;
    origin: string | null;
    evidence: string | null;
    locked: string | null;
  };
  type Place = {
    path: string;
    line: number | null;
    end_line: number | null;
    on_base: boolean;
    link: string | null;
  };
  type Practice = {
    verdict: string;
    feedback: string;
  };
  type Receipt = {
    refused: Record<string, string>;
    gone: Array<string>;
  };
  type Rejection = {
    case: string;
    wordings: Array<string>;
  };
  type ReviewCard = {
    title: string;
    prompt: string;
    gold_review: string;
    review: string;
    ticket: string;
    case: string | null;
  };
  type Reviews = {
    cards: Array<ReviewCard>;
    left: number;
    would_lock: boolean;
    last: ReviewCard | null;
  };
  type ReviewsRequest = {
    rubric?: string | null;
    may_lock?: boolean;
  };
  type Row = [string, number | null, number | null, string];
  type Ruling = "accepted" | "rejected";
  type RulingRequest = {
    id: number;
    ruling: Ruling;
    text: string;
    severity?: Severity | null;
  };
  type SavedEdit = {
    id: number;
  };
  type SearchRequest = {
    case: string;
    text: string;
    revision: "base" | "head";
  };
  type SearchResult = {
    hits: Array<Hit>;
    more: boolean;
  };
  type Severity = "critical" | "high" | "medium" | "low";
  type ShownCandidate = {
    id: number;
    confidence: Confidence;
    text: string;
    severity: Severity | null;
    fix: string;
    message: string;
    diff: ShownDiff;
    introduced: string;
    title: string | null;
    earlier: EarlierChange | null;
    notes: Array<string>;
  };
  type ShownDiff = {
    rows: Array<Row>;
    marked: Array<number>;
  };
  type ShownFix = {
    message: string;
    diff: string;
  };
  type ShownReference = {
    id: number;
    text: string;
    place: Place | null;
    likeness: Record<string, number>;
    likeness_alone: Record<string, number>;
    fix: ShownFix | null;
    suggested: Array<string>;
  };
  type ShownWording = {
    claim: string;
    place: Place | null;
    confirmed: boolean;
    originals: Array<string>;
    my_verdict: string | null;
  };
  type SplitRequest = {
    id?: string | null;
    ticket: string;
    claims: Array<string>;
  };
  type TakeBackRequest = {
    id: number;
  };
  type Todo = {
    cases_to_match: number;
    may_resolve: boolean;
    blinding_pairs: number;
    reviews: number;
  };
  type Verdict = "supported" | "unsupported" | "unresolved" | "not_a_claim";
}
