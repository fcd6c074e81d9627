// What an element inherits in a walk from those around it.

export interface Scope {
  lineDepth: number;
  domDepth: number;
  isVisible: boolean;
  inView: boolean;
  revealed: boolean;
  hasPointer: boolean;
  inControl: boolean;
  /** In an element with no control's role that takes clicks. */
  inClickable: boolean;
  /** In a label whose control already shows these words as its name. */
  inLabel: boolean;
  /** In code or a poem, where a line break means something. */
  keepsBreaks: boolean;
}

export const TOP: Scope = {
  lineDepth: 0,
  domDepth: 0,
  isVisible: true,
  inView: true,
  revealed: false,
  hasPointer: false,
  inControl: false,
  inClickable: false,
  inLabel: false,
  keepsBreaks: false,
};

/** The parts that a block's lines depend on, and that its own box and style do not decide. */
export function keyOf({ lineDepth, domDepth, hasPointer, inLabel, keepsBreaks }: Scope): string {
  return `${lineDepth} ${domDepth} ${hasPointer} ${inLabel} ${keepsBreaks}`;
}
