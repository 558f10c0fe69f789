// Short names for the fields that stored records are made of.
import * as z from 'zod/mini';

export const text = z.string();
export const texts = z.array(text);
export const flag = z.boolean();
/** Times are milliseconds since 1970. */
export const number = z.number();
export const maybeText = z.nullable(text);
export const maybeNumber = z.nullable(number);
