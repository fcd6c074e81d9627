// What the menu and the worker say to each other.

export type Request =
  { do: 'look' } | { do: 'pair'; name: string } | { do: 'share'; isOn: boolean } | { do: 'pause'; isOn: boolean };

export interface View {
  /** Set once the person has chosen it. */
  name?: string;
  isPaired: boolean;
  isNameTaken: boolean;
  isConnected: boolean;
  isPaused: boolean;
  /** How many tabs the agent can see. */
  tabs: number;
  /** The tab that the person is looking at. */
  tab: 'shared' | 'private' | 'unfit';
}
