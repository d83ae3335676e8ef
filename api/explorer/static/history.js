// What an entry of the browser's history remembers: whose it is, how far it was scrolled, and its research run.

import { currentSignIn } from "./token.js";

const PAUSE_MILLISECONDS = 100;
const remember = (facts) => history.replaceState({ ...history.state, ...facts }, "");
let isTracking = false;
let timer;

/**
 * Mark the entry as this user's. If it is another user's, it becomes the first page, since it shows their question.
 * While the server has not said whose the token is, only the token that made the entry may see it.
 */
export function claimEntry(user) {
  const { user: owner, signIn } = history.state ?? {};
  const isOwn = user ? owner === user : signIn === currentSignIn();
  if (owner && !isOwn) history.replaceState(null, "", "#");
  if (user) remember({ user, signIn: currentSignIn() });
}

export const rememberRun = (id, user) => remember({ run: { id, user } });

/** A run belongs to the user who started it, and the entry may have passed from nobody to a user since. */
export function rememberedRun(user) {
  const run = history.state?.run;
  return run?.user === user ? run.id : undefined;
}

/** Call it before a view is taken away, so that the jump of the page is not taken for scrolling. */
export function stopTrackingScroll() {
  isTracking = false;
  clearTimeout(timer);
}

/** Scroll to where the reader left this entry, or else to `marked`, or else to the top. Then track the position. */
export function restoreScroll(marked) {
  const scrolled = history.state?.scrolled;
  if (scrolled === undefined && marked) marked.scrollIntoView();
  else scrollTo(0, scrolled ?? 0);
  isTracking = true;
}

function saveScroll() {
  if (isTracking) remember({ scrolled: scrollY });
}

// A view is fetched again on Back, which is too late for the browser to restore the position itself.
history.scrollRestoration = "manual";
addEventListener("popstate", () => clearTimeout(timer));
for (const event of ["click", "submit"]) addEventListener(event, saveScroll, { capture: true });
addEventListener("scroll", () => {
  clearTimeout(timer);
  timer = setTimeout(saveScroll, PAUSE_MILLISECONDS); // browsers limit how often an entry may be rewritten
});
