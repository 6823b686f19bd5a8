import assert from "node:assert";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const { announceRestock } = await import(pathToFileURL("web/src/restock.ts"));
const subscribers = [{ email: "customer-1@example.com", optedOut: false }];
const { sent } = await announceRestock({ send: () => setTimeout(5) }, "Oats", subscribers);
assert(sent === 1, `reproduced: ${sent} of 1 emails were counted`);
