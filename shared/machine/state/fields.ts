// Short names for the fields that stored records are made of.
import * as z from 'zod/mini';

export const text = z.string();
export const texts = z.array(text);
export const flag = z.boolean();
/** Times are milliseconds since 1970. */
export const number = z.number();
export const maybeText = z.nullable(text);
export const maybeNumber = z.nullable(number);

/** A member of a union, told from the others by its `kind`. */
export const ofKind = <const Kind extends string, Shape extends z.core.$ZodShape>(kinds: Kind[], shape: Shape) =>
  z.object({ kind: z.enum(kinds), ...shape });
