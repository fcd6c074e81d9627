// Generated from the Rust types. To remake it, run:
//   UPDATE_MESSAGES=1 scripts/test --lib typescript && npm run format

/** How a call of a method ended. */
export type CallResult<T> = { ok: T } | { refused: Problem } | { threw: string } | 'replaced';

/** What our script tells us unasked. One with a `send` has paused that send, until `resumeSend` names it. */
export type ScriptEvent =
  | { kind: 'leaving'; shown: Array<Shown> }
  | { kind: 'download' }
  | { kind: 'socketMessage'; send: number | null; url: string; text: string; isCaused: boolean }
  | { kind: 'largeBody'; send: number }
  | { kind: 'thrown'; json: string };

/** An error, as the probe saw it. The texts are the page's. */
export type Thrown = {
  kind: ThrownKind;
  message: string;
  stack: string;
  /** Of its document. */
  origin: string;
  /** It is not known to come from work that would have run anyway. */
  isCaused: boolean;
  /** An action has been done in its document. */
  isActedOn: boolean;
};

export type ThrownKind = 'uncaught' | 'rejection' | 'logged' | 'hidden' | 'request';

/** A text that a page drew during an action. It is the page's. */
export type Shown = {
  text: string;
  /** It stood in a status or an alert. */
  isAnnounced: boolean;
};

export type Problem =
  | { problem: 'unknown' }
  | { problem: 'stale'; was?: RefDescription; now?: Candidate }
  | { problem: 'hidden'; line: Line; why: Concealment | null }
  | { problem: 'disabled'; line: Line }
  | { problem: 'read_only'; line: Line }
  | { problem: 'moving'; line: Line }
  | { problem: 'out_of_reach'; line: Line; why: Concealment | null }
  | { problem: 'no_focus'; line: Line }
  | {
      problem: 'covered';
      line: Line;
      cover: Line;
      /** The control that puts the cover away. */
      closer: Line | null;
    }
  | { problem: 'unfit'; line: Line; reason: UnfitReason }
  | {
      problem: 'no_option';
      line: Line;
      wanted: string;
      options: Array<string>;
      /** The list may have more than these. */
      partial: boolean;
    };

/** Why a control cannot take the value that it was given. */
export type UnfitReason =
  | { format: string }
  | { range: { min: number; max: number } }
  | 'noSuchDay'
  | 'noCalendar'
  | 'takesOneValue'
  | 'disabledOption'
  | 'ambiguousOption';

/** What a ref named when the agent saw it. */
export type RefDescription = { role: string; name: string; record: string | null };

/** An element, with the words of its record to tell it from others like it. */
export type Candidate = { line: Line; record: string | null };

/** An element that a target would name if it were shown. */
export type HiddenMatch = { line: Line; why: Concealment };

/** Why an element cannot be seen, or reached by the pointer. */
export type Concealment = {
  cause: Cause;
  /** Such as `div.menu`, if the cause is in an element around it. */
  ancestor: string | null;
  /** The control that says that it opens what is hidden. */
  opener: Line | null;
};

/** What one element does to another, or to itself. */
export type Cause =
  | 'display'
  | 'hiddenAttribute'
  | 'visibility'
  | 'contentVisibility'
  | 'closed'
  | 'unslotted'
  | 'transparent'
  | 'noSize'
  | 'offScreen'
  | 'clips'
  | 'clipsPart'
  | 'clipsText'
  | 'pointerEvents'
  | 'inert'
  | 'covers';

/** An element as its developer knows it. */
export type Subject = {
  /** The number in its ref. Nothing if it has left the page. */
  element: number | null;
  /** Such as `p#total.price`. */
  selector: string;
  words: string;
};

export type ElementFacts = {
  subject: Subject;
  role: string;
  name: string;
  nameSource: NameSource;
  /** Within its document's viewport. Nothing if it has no box. */
  area: Rectangle | null;
  /** The computed values that say how it is laid out, without those that are as usual. */
  layout: Array<[string, string]>;
  obstacles: Array<Obstacle>;
  /** Each property that can have no effect on it, with the declaration that is the reason. */
  idleProperties: Array<[string, string]>;
};

export type NameSource = 'none' | 'content' | { attribute: string } | { element: Subject };

/** Something that hides, clips or covers an element. */
export type Obstacle = {
  cause: Cause;
  /** The element itself, one around it, or the one that covers it. */
  by: Subject;
};

/** One of the components that made an element, as its framework tells it. All of it is the page's. */
export type ComponentHint = {
  name: string;
  /** A source file, or the address of a script if `column` is given. */
  file: string;
  /** Both count from 1. */
  line: number | null;
  column: number | null;
};

/** What a check found in one document. */
export type Findings = {
  layout: Array<LayoutFinding>;
  /** The page has more text than was compared. */
  isLayoutPartial: boolean;
  /** It does not ask phones to lay it out at their own width. */
  lacksViewport: boolean;
  /** Each with its address. */
  brokenImages: Array<[Subject, string]>;
  /** Nothing if axe-core did not finish. */
  violations: Array<Violation> | null;
  vitals: Vitals;
};

export type LayoutFinding = {
  fault: LayoutFault;
  subject: Subject;
  /** What cuts it, or what it overlaps. */
  other: Subject | null;
  widths: Array<number>;
  /** By how much, at the first of those widths. */
  pixels: number;
};

export type LayoutFault = 'overflow' | 'cutText' | 'overlap';

/** One of axe-core's rules that the page breaks. */
export type Violation = {
  rule: string;
  impact: string;
  help: string;
  /** What axe-core says of the first subject, if that adds to `help`. */
  detail: string;
  /** The first few of `count`. */
  subjects: Array<Subject>;
  count: number;
};

/** Each is missing until the browser has measured it. */
export type Vitals = { largestPaint: Vital | null; layoutShift: Vital | null; interaction: Vital | null };

export type Vital = {
  /** Milliseconds, or for layout shifts their score. */
  value: number;
  /** What was painted, moved or used. */
  subject: Subject | null;
  /** For a shift, what is likely to have pushed the subject. */
  pusher: Subject | null;
};

/** How a picture of the page differs from an earlier one. */
export type Difference = {
  sizeBefore: [number, number];
  size: [number, number];
  /** The largest few of `count`. */
  regions: Array<ChangedRegion>;
  count: number;
  /** A PNG in base64, if anything differs. */
  picture: string | null;
};

export type ChangedRegion = {
  /** Within the page. */
  area: Rectangle;
  subject: Subject;
};

/** One document's part of a snapshot. */
export type DocumentSnapshot = {
  url: string;
  title: string;
  lines: Array<Line>;
  /** Some of the page was not walked, so a line that is missing may still be there. */
  isPartial: boolean;
  /** Of a partial snapshot: the lines that really went. */
  gone: Array<number>;
  /** Such as `scrollable=down`, for the document itself. */
  scroll: string | null;
  mayHaveClosedRoots: boolean;
  /** Where its outermost lines end, if it is of a fold or a section. */
  extent: Extent | null;
  /** For the host to keep out of replies, should the page echo them. */
  passwords: Array<string>;
  /** Set if a later snapshot may say that it is the same as this one. */
  serial: number | null;
  /** Its lines are left out, since the host has cached those of that serial. */
  isCached: boolean;
};

export type Matches = {
  count: number;
  /** The first few. */
  matches: Array<Candidate>;
  /** When nothing matches: elements that nearly do. */
  near: Array<Candidate>;
};

/** One document, cut up for ranking. */
export type Passages = {
  texts: Array<string>;
  /** For each passage, the index of its heading. */
  sections: Array<number>;
  /** The passages that are one control, in order. */
  controls: Array<number>;
  headings: Array<string>;
  isCut: boolean;
  /** How many frames it shows. */
  frames: number;
};

/** A passage that a search picked. */
export type Hit = { heading: Line | null; lines: Array<Line> };

/** In CSS pixels. */
export type Rectangle = { x: number; y: number; width: number; height: number };

export type Measures = {
  /** The viewport, within the page. */
  view: Rectangle;
  /** The element that was asked about, within the viewport. */
  element: Rectangle | null;
  pageWidth: number;
  pageHeight: number;
  density: number;
  /** How much of its height the pane that scrolls inside the page keeps out of sight. */
  hiddenHeight: number;
};

/** What a target is checked for. */
export type Purpose = 'click' | 'hover' | 'edit' | 'blur' | 'inspect';

export type Control = {
  line: Line;
  kind: ControlKind;
  inputType: string;
  isPassword: boolean;
  maxLength: number | null;
  checked: Checked;
  value: string;
  /** That of the language which the field is marked with. */
  decimalMark: string | null;
  /** It is a file input that takes several files. */
  multiple: boolean;
  /** It is a file input that takes a folder. */
  takesFolder: boolean;
  /** It is an editor that keeps its text and its selection to itself, as code editors do. */
  keepsOwnText: boolean;
  /** It is an editor that says it takes several paragraphs. */
  takesParagraphs: boolean;
  /** It says or shows that a click on it opens a list or the like. */
  hasPopup: boolean;
  /** The year, month and day of a date that is drawn in parts, if this is one or a part of one. */
  dateParts: [number, number, number] | null;
  /** What makes two submits equal: role, name, record and visible field values. */
  identity: string;
  otherWays: Array<OtherWay>;
  origin: string;
  /** Where the form is posted that a click on it, or Enter in it, submits. */
  postsTo: string | null;
  submitter: Submitter;
  /** It is a search box, whose text is nothing that a site would store. */
  isForSearch: boolean;
  point: Point | null;
  /** Set for an iframe element. */
  frame: string | null;
};

/** An input that may have sent the same as a control would, such as Enter in the field before a button. */
export type OtherWay = {
  /** Of a button and Enter, the button's. It says whether the two send the same. */
  label: string | null;
  identity: string;
};

/** How a value is put into a control. */
export type ControlKind = 'line' | 'area' | 'editor' | 'picker' | 'select' | 'check' | 'radio' | 'file' | 'other';

/** In CSS pixels of a document's viewport. */
export type Point = { x: number; y: number };

export type AimedPoint = {
  x: number;
  y: number;
  /** The document had to be scrolled to reach it. */
  hasScrolled: boolean;
};

/** What is at a point. */
export type PointTarget = {
  control: Control;
  isControl: boolean;
  /** The same point, in the viewport of the frame that is there. */
  inner: Point | null;
};

/** A turn of the wheel. */
export type WheelTurn = { at: Point; by: Point };

export type Scrolled = {
  hasMoved: boolean;
  /** How far along it now is, in percent. Nothing if the page moves its content by itself. */
  position: number | null;
};

/** A document just before a submit. */
export type SubmitBaseline = {
  feedback: Feedback;
  /** Its inline scripts, and the handlers of the control and its form. */
  sources: Array<string>;
  /** The label and value of each field that goes with the control. */
  fields: Array<[string, string]>;
  /** How often another tab has replaced a login in local storage since this document was loaded. */
  loginReplacements: number;
};

/** What one document saw of an action, once it had settled. */
export type ActionReport = {
  delivery: InputDelivery;
  /** The shortest timer that was too long to wait for, in milliseconds. */
  longTimer: number | null;
  /** The target's value, or that of all the fields that took input, joined. Nothing if it has gone. */
  value: string | null;
  checked: Checked | null;
  /** Fields that stopped a form from being sent, each with the reason as its text. */
  invalid: Array<Line>;
  /** Messages that were announced and have gone again. */
  flashes: Array<string>;
  effects: Array<PageEffect>;
  prompts: Array<BrowserPrompt>;
  /** What the document says after a submit, if that was asked for. */
  feedback: Feedback | null;
  /** It is a new page that shows nothing so far. */
  isStarting: boolean;
  /** What was waited for, and has not ended. */
  pending: Array<PageWork>;
  /** What is still to come, and was not waited for. */
  upcoming: Array<PageWork>;
  /** The action's requests whose answers the page ignores. */
  unawaitedCalls: Array<number>;
  /** The page reads some answer piece by piece. */
  isReadingStream: boolean;
  snapshot: DocumentSnapshot;
};

export type InputDelivery = 'unseen' | 'hit' | 'missed';

/** Work in a document that an action started. */
export type PageWork =
  | 'timer'
  | 'animationFrame'
  | { request: string }
  | 'responseBody'
  | 'file'
  | 'crypto'
  | 'database'
  | 'viewTransition'
  | 'historyMove'
  | 'backgroundSync'
  | 'workerAnswer'
  | 'heldSocketMessage'
  | 'socketAnswer'
  | 'socketContent'
  | 'shownAsBusy'
  | { forwardAfter: number };

/** What an action did that no line of a snapshot shows. */
export type PageEffect = 'storage' | 'clipboard' | 'player' | 'markup' | 'scroll' | 'focus' | 'canvas';

/** A window of the browser's own that the page asked for. It would block the tab where no agent can see it, so the
 * probe turns the page down. */
export type BrowserPrompt = 'externalApp' | 'print' | 'credential' | 'picker';

/** A field once the page has taken its input in. Many pages do that only when the field is left. */
export type FieldState = {
  /** Text that became chips counts as the value. */
  value: string;
  checked: Checked;
  chips: Chips;
  /** The page changed the value as the field was left, and not later. */
  changedOnLeaving: boolean;
  /** Set if the page marks it as invalid. */
  error: FieldError | null;
};

export type Checked = 'false' | 'true' | 'mixed';

export type Chips = 'none' | 'same' | 'renamed';

export type FieldError = {
  reason: string;
  /** It was not there before the field was filled. */
  isNew: boolean;
};

/** What a list that the page draws itself shows as chosen. */
export type Choice = {
  /** The list's box as it is now. Its ref changes if its name does. */
  line: Line;
  /** The field that narrows the list down. */
  searchField: number | null;
  shown: string;
  selection: Selection;
  /** What it shows is the text of its own field, which may only have been typed. */
  isTyped: boolean;
  isOpen: boolean;
  /** Its options are always on show, so it is neither opened nor closed. */
  isInline: boolean;
  inDialog: boolean;
  /** It is a listbox that says so. */
  takesSeveral: boolean;
};

export type Selection = 'wanted' | 'other' | 'unclear';

/** One choice of a list that takes several. */
export type Chosen = {
  name: string;
  /** A click on it takes the choice back. */
  line: Line;
  isChip: boolean;
};

/** An option of a list that the page draws itself. */
export type ListOption = {
  name: string;
  line: Line;
  /** A click on it may take the choice back. */
  isChosen: boolean;
};

/** The next click on the way to a day in a calendar. */
export type CalendarClick = {
  element: number;
  /** It chooses the day, as against turning to another month. */
  isDay: boolean;
};

/** A control in words that outlast its page: for a person who approves a step, and for a saved program. */
export type ElementDescription = {
  role: string;
  name: string;
  isField: boolean;
  isPassword: boolean;
  isBox: boolean;
  /** Set for a box that a click toggles. */
  isChecked: boolean | null;
  isOpen: boolean;
  hasPopup: boolean;
  /** Set for a disclosure, a tab or a button that stays pressed. */
  isOn: boolean | null;
  takesNumber: boolean;
  takesLongText: boolean;
  /** The name under which its form sends it. */
  fieldName: string;
  /** Set for one of several boxes that answer one question, to that question's name. The name may be empty. */
  choice: string | null;
  overlay: Overlay;
  /** For a button, the heading that it stands under. It may be empty. */
  heading: string;
  /** For an option, the combobox whose list it is in. */
  list: number | null;
  /** The tabs and disclosures without which it would be hidden, the outermost first. */
  openers: Array<number>;
  /** Set for a field that has no name of its own, so that `name` is only a guess. */
  unnamed: UnnamedField | null;
  /** Nearest first. */
  containers: Array<Container>;
  selectors: Array<string>;
  /** Selectors by its tag and what is around it. They may name another record's, so they serve only for reading. */
  places: Array<string>;
};

/** What a person would know a field by. Each text may be empty. */
export type UnnamedField = {
  /** The words just before it. */
  caption: string;
  /** CSS for the element around both it and its caption. */
  wrapper: string;
  /** The words on a list that the page draws. */
  shows: string;
};

/** A record or an area around a control. */
export type Container = {
  /** Its role, or CSS for a card that has none. */
  kind: string;
  hasRole: boolean;
  name: string;
  /** Set for one of many like it: the texts that may tell it from the others. */
  texts: Array<string>;
};

/** What lies over the page around an element. */
export type Overlay = 'none' | 'dialog' | 'fixed';

/** A field that had its value before a recording came to its form. */
export type PresetField = {
  element: number;
  /** As `browser_fill_form` takes it. */
  value: string;
  /** The agent typed it, as against the page setting it. */
  isText: boolean;
};

/** How to look at a list. */
export type ListLook = {
  /** A document remembers its last look for the collection of this number. */
  collection: number;
  scrolls: boolean;
  /** As on the list's earlier pages. */
  cards: CardShape | null;
};

/** Where the cards of a list are, and what they have in common. */
export type CardShape = {
  /** Empty if they are marked as items or articles. */
  tag: string;
  /** The wrappers between the list and its cards. */
  depth: number;
  className: string;
  /** Of a card's first child. */
  firstTag: string;
};

/** The rows that a list shows, without their cells. The texts are the page's. */
export type ListView = {
  place: ListPlace;
  columns: Array<string>;
  /** It is part of a form for signing in. */
  asksForPassword: boolean;
  /** Of each row's content. */
  digests: Array<number>;
  /** For each row, whether it has a link, a code or the site's own id. */
  identified: Array<boolean>;
  cards: CardShape | null;
  /** How many rows the list says that it has. */
  total: number | null;
  isBusy: boolean;
  /** The words of the page's alerts, dialogs and forms for signing in. */
  notice: string;
};

export type ListPlace = 'new' | 'follows' | 'lost';

export type PagerState = {
  name: string;
  isOff: boolean;
  /** It is part of a row, and so is no pager. */
  isInRow: boolean;
};

/** What is at a point: the control there, or else the element itself. */
export type Spot = {
  line: Line;
  area: Rectangle;
  text: string;
  picker: Picker | null;
  /** For an iframe element: its frame, and the same point in that frame's viewport. */
  inside: [string, Point] | null;
};

/** A list or a calendar that the browser draws outside the page, so that no picture has it. */
export type Picker = {
  /** `select`, or an input's type. */
  kind: string;
  /** For a select, the number of its chosen option. */
  value: string;
  /** Each option's label, and whether it can be chosen. */
  options: Array<[string, boolean]>;
};

export type Gesture = {
  /** Nothing if the element has gone since. */
  element: number | null;
  what: GestureKind;
};

/** Focus and typing have reached the page. Any other gesture was kept from it, for the host to do. */
export type GestureKind =
  | { kind: 'focused' }
  | { kind: 'typed'; text: string }
  | { kind: 'click' }
  | { kind: 'doubleClick' }
  | { kind: 'rightClick' }
  | { kind: 'key'; key: string; isOnControl: boolean }
  | { kind: 'choose'; labels: Array<string> };

export type ToolOffer = {
  origin: string;
  /** Whether the browser has WebMCP. A page that is not secure cannot tell. */
  isNative: boolean | null;
  /** A `ToolListing` in JSON. It comes from the page's own world, and may be anything. */
  listing: string | null;
  /** The calls that ended meanwhile, by their numbers. */
  ended: Array<[number, PolyfillAnswer]>;
};

export type ToolListing = {
  version?: number;
  /** Left out if they are as they were at the version that was asked about. */
  tools?: Array<ListedTool>;
  rejections: Array<ToolRejection>;
};

/** Where the browser has WebMCP, this has only what the browser's events leave out. */
export type ListedTool = {
  name: string;
  description?: string;
  schema?: string;
  hints?: ToolHints;
  form?: ToolForm;
  source?: ToolSource;
  isLegacy?: boolean;
};

/** What the page claims of a tool. A hint is left out where the page says nothing. */
export type ToolHints = { readOnly?: boolean; untrustedContent?: boolean; consequential?: boolean };

export type ToolForm = { autosubmits: boolean };

/** A place in a script. Lines and columns count from 1. */
export type ToolSource = { url: string; line: number; column: number };

/** A registration that was rejected. The texts are the page's. */
export type ToolRejection = {
  tool: string;
  /** Such as `InvalidStateError`. */
  error: string;
  message: string;
  source?: ToolSource;
};

/** What a tool of the polyfill did at once. */
export type ToolStart = { answer: PolyfillAnswer | null; isLeaving: boolean };

export type PolyfillAnswer = {
  status: PolyfillStatus;
  /** For a completed call its output, as JSON or else as plain text. For the others a reason. */
  text: string;
};

export type PolyfillStatus = 'completed' | 'submitted' | 'unfit' | 'invalid' | 'cancelled' | 'threw';

/** What a form shows of some input before it is filled. */
export type FormCheck = {
  /** The form's number in a ref. */
  element: number;
  /** The values that are meant for password fields. */
  passwords: Array<string>;
  /** The parameters for which a disabled option was chosen. */
  disabledChoices: Array<string>;
};

export type FormState = {
  submit: FormSubmission;
  /** The values of the fields that were given input. */
  values: Record<string, unknown>;
  /** The names of its password fields. */
  secretNames: Array<string>;
  /** The fields that would stop a submit, each with the reason as its text. */
  invalid: Array<Line>;
  button: Line | null;
};

/** What has become of a form's submit. */
export type FormSubmission = 'none' | 'handled' | 'sent';

/** One line of a snapshot, with those under it.  The page script leaves out what is empty or false. */
export type Line = {
  role: string;
  id: number;
  hasRef?: boolean;
  name?: string;
  /** The name is not the page's own, but taken from the words beside it, its column, its icon or its colour. */
  isNameGuessed?: boolean;
  states?: Array<string>;
  url?: string;
  placeholder?: string;
  text?: string;
  children?: Array<Line>;
  inView?: boolean;
  revealed?: boolean;
  /** It is a dialog that keeps the pointer from the rest of the page. */
  isModal?: boolean;
  frame?: string;
  skipped?: number;
};

/** Where a fold ends, so that opening it repeats nothing. Both are ids in the fold's document. */
export type Extent = {
  /** At the end of this element, or else of the document. */
  within: number | null;
  /** Or before this line, if that comes first. */
  until: number | null;
};

/** The page script fills in all but the label. */
export type Submitter = {
  /** The control's label. For Enter in a field, the label of its form's button. */
  label: string;
  /** The control submits a form or answers a dialog, whatever its label. */
  isFormsButton: boolean;
  /** Using it changes a value, as with a checkbox or a list. */
  isField: boolean;
  /** It is a search box, or the button of a form that has no other field. */
  isInSearch: boolean;
  /** Its form has one password, which is no new one, and at most a user's name beside it. */
  isInSignInForm: boolean;
};

/** Mirrors `Feedback` in the page script. The texts are the page's. */
export type Feedback = {
  messages: Array<FeedbackMessage>;
  /** The fields that were marked as invalid since the submit began. */
  marked: Array<MarkedField>;
  /** What the fields hold, without passwords. */
  values: Array<string>;
  hasEmptyPassword: boolean;
};

export type FeedbackMessage = {
  text: string;
  tone: Tone;
  /** The element is meant to be noticed, as an alert or a toast is. */
  isAnnounced: boolean;
  isInForm: boolean;
  /** Its element was drawn or changed since the submit began. */
  isFresh: boolean;
};

export type Tone = 'error' | 'warning' | 'success';

export type MarkedField = { label: string; reason: string };

/** A search that the page script runs in every frame. */
export type Locator =
  | { by: 'role'; role: string; name: string }
  | { by: 'text'; text: string }
  | { by: 'css'; selector: string }
  | { by: 'inrecord'; inner: Locator; words: string };

export type Step =
  | { by: 'ref'; document: number; element: number }
  | { by: 'css'; selector: string }
  | { by: 'xpath'; path: string }
  | ({ by: 'role' } & RoleQuery)
  | { by: 'text'; text: TextPattern }
  | { by: 'label'; text: TextPattern }
  | { by: 'attribute'; name: string; text: TextPattern }
  | { by: 'testId'; text: TextPattern }
  | { by: 'nth'; index: number }
  | { by: 'visible'; wanted: boolean }
  | { by: 'hasText'; text: TextPattern; wanted: boolean }
  | { by: 'has'; steps: Array<Step>; wanted: boolean }
  | { by: 'and'; steps: Array<Step> }
  | { by: 'or'; steps: Array<Step> };

export type RoleQuery = {
  role: string;
  name: TextPattern | null;
  /** Such as `("checked", "true")` and `("level", "2")`. */
  states: Array<[string, string]>;
  includeHidden: boolean;
};

/** How a text is matched. Runs of white space always count as one. */
export type TextPattern =
  | { match: 'part'; text: string }
  | { match: 'whole'; text: string }
  | { match: 'exact'; text: string }
  | { match: 'pattern'; source: string; flags: string };

export type Direction = 'down' | 'up' | 'left' | 'right' | 'top' | 'bottom';

export type Format = 'text' | 'markdown' | 'table' | 'html';

/** Named as on `window`. */
export type StorageArea = 'localStorage' | 'sessionStorage';

/** What the page script reports of one document. */
export type SurveyedDocument = {
  url: string;
  barrier: Barrier | null;
  /** Those with a `toolname` or a `tooldescription`, whether or not they gave a tool. */
  forms: Array<SurveyedForm>;
};

/** Why a document can have no tools at all. */
export type Barrier = 'insecureContext' | 'permissionsPolicy' | 'originAgentCluster';

export type SurveyedForm = {
  selector: string;
  name: string | null;
  description: string;
  canSubmit: boolean;
  controls: Array<SurveyedControl>;
};

export type SurveyedControl = {
  selector: string;
  name: string;
  type: string;
  isDisabled: boolean;
  isReadOnly: boolean;
};

type Awaitable<T> = T | Promise<T>;

export interface WorldMethods {
  /** Gives the document the number that this call carries. Every other call fails if it carries another. */
  adopt: () => Awaitable<void>;
  snapshot: () => Awaitable<DocumentSnapshot>;
  /** Of one element, a heading's section, or the fold that starts at the element. */
  snapshotOf: (element: number, fold: Extent | null) => Awaitable<DocumentSnapshot>;
  takeClosedRootHosts: () => Awaitable<Element | Element[]>;
  element: (element: number) => Awaitable<Element | Element[]>;
  locate: (locator: Locator) => Awaitable<Matches>;
  count: (locator: Locator) => Awaitable<number>;
  /** For a target that names nothing that is shown. */
  locateHidden: (locator: Locator) => Awaitable<Array<HiddenMatch>>;
  /** Nothing if it is drawn. */
  asHidden: (element: number) => Awaitable<HiddenMatch | null | undefined>;
  passages: () => Awaitable<Passages>;
  describeHits: (passages: Array<number>) => Awaitable<Array<Hit>>;
  read: (element: number | null, format: Format, minChars: number) => Awaitable<string | null | undefined>;
  shows: (text: string) => Awaitable<boolean>;
  passwords: () => Awaitable<Array<string>>;
  sources: () => Awaitable<Array<string>>;
  storageDigest: () => Awaitable<number>;
  drawnTexts: () => Awaitable<Array<Shown>>;
  looksUnfinished: () => Awaitable<boolean>;
  /** A GET with the profile's cookies, past every cache. Nothing if the site has no such thing. */
  get: (path: string, maxChars: number) => Awaitable<string | null | undefined>;
  attribute: (element: number, name: string) => Awaitable<string | null | undefined>;
  value: (element: number) => Awaitable<unknown>;
  describeElement: (element: number) => Awaitable<ElementDescription>;
  fieldsAround: (element: number | null) => Awaitable<Array<[string, string]>>;
  fieldState: (element: number) => Awaitable<FieldState>;
  presetFields: (element: number, entered: Array<string>) => Awaitable<Array<PresetField>>;
  /** Whether a disclosure is open, a tab selected or a button pressed. Nothing for any other control. */
  toggleState: (element: number) => Awaitable<boolean | null | undefined>;
  /** Notes what is shown, so that what a click on `field` opens can be told from it. */
  expectPopup: (field: number) => Awaitable<void>;
  findOption: (list: number, wanted: string) => Awaitable<ListOption>;
  /** To the top, or on to the options that are not drawn yet. False at the end. */
  scrollOptions: (list: number, toTop: boolean) => Awaitable<boolean>;
  nextInCalendar: (field: number, isoDate: string) => Awaitable<CalendarClick>;
  /** A drawn slider's value. It refuses a wanted one that is out of its range. */
  sliderValue: (slider: number, wanted: number) => Awaitable<number>;
  /** A point on the nearest shown element around one that may come on hover, `outward` elements further out. */
  hoverPoint: (element: number, outward: number) => Awaitable<Point | null | undefined>;
  choiceOf: (list: number, names: Array<string>) => Awaitable<Choice>;
  chosenBesides: (list: number, names: Array<string>) => Awaitable<Array<Chosen>>;
  frameOf: (element: number) => Awaitable<string | null | undefined>;
  isShown: (frame: string) => Awaitable<boolean>;
  measure: (element: number | null) => Awaitable<Measures>;
  boxThrough: (frame: string, area: Rectangle) => Awaitable<Rectangle>;
  revealThrough: (frame: string, area: Rectangle) => Awaitable<Rectangle>;
  isDrawn: () => Awaitable<boolean>;
  nextFrame: () => Awaitable<void>;
  nextChange: (timeoutMs: number) => Awaitable<void>;
  /** Starts to watch an action that has no target in this document. */
  begin: () => Awaitable<void>;
  prepare: (element: number, purpose: Purpose) => Awaitable<Control>;
  prepareFocused: () => Awaitable<Control>;
  passThrough: (frame: string, x: number, y: number) => Awaitable<AimedPoint>;
  hasPointer: () => Awaitable<boolean>;
  focusField: (text: string, append: boolean) => Awaitable<void>;
  focusTarget: () => Awaitable<void>;
  /** Gives the field as much of the text as it takes in one piece. The rest has to be inserted. */
  paste: (text: string) => Awaitable<string>;
  /** The selected text of an editor, as it would put that on the clipboard. */
  copy: () => Awaitable<string | null | undefined>;
  afterKey: () => Awaitable<void>;
  blurField: () => Awaitable<void>;
  pick: (text: string) => Awaitable<string>;
  choose: (values: Array<string>) => Awaitable<string>;
  fileInput: (element: number) => Awaitable<Element | Element[]>;
  receivedFiles: () => Awaitable<string | null | undefined>;
  /** Nothing if there is no need for the wheel. */
  beginScroll: (
    element: number | null,
    direction: Direction | null,
    screens: number,
  ) => Awaitable<WheelTurn | null | undefined>;
  /** Scrolls the rest of the way, if the wheel fell short. */
  endScroll: () => Awaitable<void>;
  scrolled: () => Awaitable<Scrolled>;
  trueOrigin: () => Awaitable<string>;
  giveSecret: (value: string, append: boolean, isByKey: boolean) => Awaitable<void>;
  beforeSubmit: (control: number | null, wantsFeedback: boolean, wantsCode: boolean) => Awaitable<SubmitBaseline>;
  feedback: () => Awaitable<Feedback>;
  /** Nothing if the top document has just begun to leave. */
  report: (
    timeoutMs: number,
    wantsLines: boolean,
    wantsFeedback: boolean,
    cachedSerial: number | null,
  ) => Awaitable<ActionReport | null | undefined>;
  /** Nothing if the page is slow to load. */
  reportOnceLoaded: (
    timeoutMs: number,
    wantsLines: boolean,
    wantsFeedback: boolean,
  ) => Awaitable<ActionReport | null | undefined>;
  finish: () => Awaitable<void>;
  holdSockets: (isOn: boolean) => Awaitable<void>;
  /** Lets the page go on with a send that it paused, or has it drop that. */
  resumeSend: (send: number, isAllowed: boolean) => Awaitable<void>;
  stopWaitingFor: (call: number) => Awaitable<void>;
  hasWebMcp: () => Awaitable<boolean>;
  offerTools: (knownVersion: number | null) => Awaitable<ToolOffer>;
  delegatesTools: (frame: string, origin: string) => Awaitable<boolean>;
  watchFormNamed: (tool: string, inputJson: string) => Awaitable<FormCheck>;
  formState: (tool: string) => Awaitable<FormState>;
  formRejection: () => Awaitable<string | null | undefined>;
  runTool: (call: string, tool: string, inputJson: string) => Awaitable<ToolStart>;
  /** Nothing if the tool has not answered for a long while. Ask again. */
  toolAnswer: (call: string) => Awaitable<PolyfillAnswer | null | undefined>;
  cancelTool: (call: string) => Awaitable<void>;
  linkedData: () => Awaitable<string>;
}

export interface NodeMethods {
  adoptClosedRoot: (node: never) => Awaitable<void>;
  adoptFrame: (node: never, frame: string) => Awaitable<void>;
  /** Nothing if the node is no file input. */
  expectFiles: (node: never) => Awaitable<Control | null | undefined>;
  watchForm: (node: never, tool: string, inputJson: string) => Awaitable<FormCheck>;
  /** The file that Vite made a `style` element of. */
  viteId: (node: never) => Awaitable<string | null | undefined>;
}

export interface ExtraMethods {
  locateChain: (steps: Array<Step>, testIds: Array<string>) => Awaitable<Matches>;
  countChain: (steps: Array<Step>, testIds: Array<string>) => Awaitable<number>;
  /** Nothing if a step's selector is no selector. */
  locateIfValid: (steps: Array<Step>, testIds: Array<string>) => Awaitable<Matches | null | undefined>;
  countIfValid: (steps: Array<Step>, testIds: Array<string>) => Awaitable<number | null | undefined>;
  locatorOf: (element: number, testIds: Array<string>) => Awaitable<string>;
  locatorOfFrame: (frame: string, testIds: Array<string>) => Awaitable<string>;
  optionValues: (element: number) => Awaitable<Array<string>>;
  /** Nothing if the point is outside the viewport. */
  prepareAt: (x: number, y: number) => Awaitable<PointTarget | null | undefined>;
  centreOf: (element: number) => Awaitable<Rectangle>;
  boxesOf: (elements: Array<number>) => Awaitable<Array<Rectangle | null>>;
  viewSize: () => Awaitable<[number, number]>;
  expectDrag: (hasFiles: boolean) => Awaitable<void>;
  isDragging: () => Awaitable<boolean>;
  /** Waits for the timer by which a page tells a drag from a click. */
  awaitHold: () => Awaitable<void>;
  /** Waits while a list makes room for what is dragged. */
  awaitSorting: () => Awaitable<void>;
  acceptsDrop: () => Awaitable<boolean>;
  /** For what the page hears of only with its next frame, such as a resize or the wheel. */
  expectFrame: () => Awaitable<void>;
  /** Nothing if the list has gone. */
  viewList: (element: number | null, look: ListLook) => Awaitable<ListView | null | undefined>;
  takeRows: (from: number) => Awaitable<Array<Array<string>>>;
  /** Whether it can be scrolled further. */
  scrollList: (element: number | null, look: ListLook, toTop: boolean) => Awaitable<boolean>;
  pagerState: (element: number) => Awaitable<PagerState | null | undefined>;
  likelyPager: () => Awaitable<string | null | undefined>;
  spotAt: (x: number, y: number) => Awaitable<Spot | null | undefined>;
  lineOf: (element: number) => Awaitable<Line>;
  answerPicker: (element: number, value: string) => Awaitable<void>;
  takeGestures: (endsTyping: boolean) => Awaitable<Array<Gesture>>;
  stopTakingGestures: () => Awaitable<void>;
  readStorage: (area: StorageArea, key: string | null, maxChars: number) => Awaitable<Array<[string, string]>>;
  changeStorage: (area: StorageArea, key: string | null, value: string | null) => Awaitable<boolean>;
}

export interface InspectMethods {
  inspectElement: (element: number) => Awaitable<ElementFacts>;
  /** Notes where the page is scrolled to and what has the focus, and reads the web vitals. */
  beginCheck: () => Awaitable<void>;
  /** `width` names the findings. After a resize, the page is first given time to follow. */
  checkLayout: (width: number, isResized: boolean) => Awaitable<void>;
  /** Gives the place in the page of the picture's corner. */
  preparePicture: (isWhole: boolean) => Awaitable<Point>;
  /** Both are PNGs in base64. Nothing if the first cannot be decoded. */
  comparePictures: (before: string, now: string, corner: Point) => Awaitable<Difference | null | undefined>;
  /** Puts the scrolling and the focus back. */
  endCheck: (isResized: boolean) => Awaitable<Findings>;
}

export interface AxeMethods {
  runAxe: (timeMs: number) => Awaitable<void>;
}

export interface SurveyMethods {
  survey: () => SurveyedDocument;
  links: () => Array<string>;
}
