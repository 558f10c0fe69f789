/**
 * A record of an older schema, as it was parsed from JSON. The steps import none of today's types, so that a later
 * change to those cannot change what an old step does.
 */
// biome-ignore lint/suspicious/noExplicitAny: only the result of the last step has a type, and it is validated.
export type Loose = Record<string, any>;
