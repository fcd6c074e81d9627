// The script that is already in this world.
import type { kit as Kit } from '../world/kit';

declare const surefoot: { kit: typeof Kit; methods: object };

export const { kit, methods } = surefoot;
