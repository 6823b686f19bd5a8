import assert from "node:assert";
import { pathToFileURL } from "node:url";

const { PriceBook } = await import(pathToFileURL("web/src/prices.ts"));
const book = new PriceBook(async (sku, currency) => ({ sku, currency, cents: 100 }));
await book.priceOf("oats", "EUR");
const { currency } = await book.priceOf("oats", "GBP");
assert(currency === "GBP", `reproduced: asked for GBP and got ${currency}`);
