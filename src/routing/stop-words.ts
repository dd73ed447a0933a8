// Grammar words, which the tokenizer drops. Rarity alone cannot silence them, because among a few skills even
// "the" is rare. They are written without accents.

const english = `about above after again against all also am an and another any anything are aren as at be
  because been before being below between both but by can cannot could couldn did didn do does doesn doing don
  down during each either else etc even ever every few for from had has hasn have haven having he her here him
  his how if in into is isn it its itself just let ll may me might more most much must my neither no nor not
  now of off on once only onto or other our ours out over please re really same shall she should shouldn so
  some someone something still such than that the their them then there these they this those through to too
  under until up upon us ve very via was wasn we were what when whenever where whether which while who whom
  whose why will with within without won would yes yet you your yours`;

/** How a description or a request is framed: "Use when the user asks", "I need help". */
const framing = "use uses used using ask asks asked want wants need needs help helps";

const others = `au aux avec ce cette dans de des du en est et je la le les ou par pas pour quand que qui se
  sur un une al como con cuando del el es las los mi para por una ao com da das dos em na quando um uma che
  della di il per auf bei bitte dem den der die ein eine einen fur ich im ist mit nicht oder und von wenn zu
  для или как когда при что это και για την του στο`;

export const stopWords: ReadonlySet<string> = new Set(`${english} ${framing} ${others}`.split(/\s+/));
