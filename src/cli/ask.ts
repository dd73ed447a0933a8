import { select, text } from "@clack/prompts";
import type { Question } from "../operations/authoring/new.js";
import { answered } from "./prompts.js";

/** One question of `new`. */
export async function ask(question: Question, signal: AbortSignal): Promise<string> {
  const { field, description, choices, fallback } = question;
  const message = `${field.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}: ${description}`;
  if (choices) {
    const options = choices.map((value) => ({ value }));
    return answered(await select({ message, options, initialValue: fallback, signal }));
  }
  const validate = (answer = "") => question.problemWith(answer.trim());
  return answered(
    await text({ message, placeholder: fallback, defaultValue: fallback, validate, signal }),
  ).trim();
}
