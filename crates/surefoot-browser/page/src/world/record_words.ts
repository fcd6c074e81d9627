// The words that name a record, made from the texts that `record.ts` reads in it. Nothing here touches the DOM.
import { maskTimes, TIME_MARK, timesIn } from './relative_time';
import { clip, collapse } from './text';

export interface RecordWords {
  /** Its first words, which usually name it. */
  lead: string;
  /** Its words outside controls and fields. */
  text: string;
  /** The same, cell by cell. */
  pieces: string[];
  /** Cells such as `5m`, which may be an age or a length. */
  spans: string[];
  /** Such as "3 days ago". */
  ages: string[];
  /** Kept apart, since links come and go on hover. */
  links: string[];
}

const MAX_PIECES = 40;
const MAX_PIECE = 400;
const MAX_HEADING = 200;
const MAX_SUMMARY = 160;
const SPAN = /^(\d+[smhdw]|now)$/;

/** Takes a record's texts and links in the order in which they stand. */
export class WordCollector {
  private readonly texts: string[] = [];
  private readonly links: string[] = [];
  private readonly spans: string[] = [];
  private lead = '';

  get isFull(): boolean {
    return this.texts.length + this.links.length >= MAX_PIECES;
  }

  addText(raw: string): void {
    this.add(this.texts, raw);
  }

  addLink(raw: string): void {
    this.add(this.links, raw);
  }

  words(): RecordWords {
    const text = this.texts.join(' ');
    const { lead, texts: pieces, spans } = this;
    return { lead, text: maskTimes(text), pieces, spans, ages: timesIn(text), links: this.links.map(maskTimes) };
  }

  private add(list: string[], raw: string): void {
    let piece = collapse(raw.slice(0, MAX_PIECE));
    if (!piece) return;
    if (SPAN.test(piece)) {
      this.spans.push(piece);
      piece = TIME_MARK;
    }
    list.push(piece);
    if (!this.lead && /[\p{L}\p{N}]/u.test(maskTimes(piece))) this.lead = maskTimes(piece);
  }
}

/** A count in brackets, as in "Inbox (3)", is no part of a heading's subject. */
export function wordsOfHeading(raw: string): RecordWords {
  const text = maskTimes(collapse(raw.replace(/\(\d+\+?\)/g, ''))).slice(0, MAX_HEADING);
  return { lead: text, text, pieces: [text], spans: [], ages: [], links: [] };
}

/** For showing. `more` is what else names the record. */
export function summary(words: RecordWords | null, more: string[]): string {
  const all = [...(words?.links ?? []), words?.text, ...more].join(' ');
  return clip(collapse(all.replaceAll(TIME_MARK, '')), MAX_SUMMARY);
}

/** The number in first words such as "3." or "Row 3", which may be only the record's place in its list. */
export function leadingNumber({ lead }: RecordWords): number | null {
  const digits = /^\D{0,10}?(\d{1,3})\W?$/.exec(lead)?.[1];
  return digits ? Number(digits) : null;
}
