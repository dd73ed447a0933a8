import { test } from "vitest";
import { expectOneWinner } from "../support/rivals.js";
import { sandbox } from "../support/sandbox.js";
import { seed } from "../support/sweep.js";

const races = seed === undefined ? 500 : 50;

test(`${races} races of 8 waiters for a dead holder's lock have one winner each`, () =>
  expectOneWinner(sandbox(), races));
