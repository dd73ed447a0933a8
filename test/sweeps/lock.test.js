import { test } from "vitest";
import { expectOneWinner } from "../support/rivals.js";
import { sandbox } from "../support/sandbox.js";

test("500 races of 8 waiters for a dead holder's lock have one winner each", () =>
  expectOneWinner(sandbox(), 500));
