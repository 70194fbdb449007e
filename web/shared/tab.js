// What outlives a reload, and what goes on only while this tab is looked at.

/** A browser may forbid storage. Then nothing outlives a reload, and all else works. */
function storage(name) {
  const attempt = (work) => {
    try {
      return work(window[name]);
    } catch {
      return null;
    }
  };
  return {
    recall: (key) => attempt((it) => JSON.parse(it.getItem(`recado:${key}`))),
    remember: (key, value) =>
      attempt((it) =>
        value ? it.setItem(`recado:${key}`, JSON.stringify(value)) : it.removeItem(`recado:${key}`),
      ),
    forget: (which) =>
      attempt((it) => {
        for (const key of Object.keys(it))
          if (key.startsWith("recado:") && which(key.slice("recado:".length))) it.removeItem(key);
      }),
  };
}

export const tab = storage("sessionStorage");
/** It outlives the tab, so it never holds a token or anything that was said. */
export const device = storage("localStorage");

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

/** Repeats `work` while the tab is visible. The slower the server is, the less it is asked. */
export async function poll(signal, every, work) {
  while (!signal.aborted) {
    const began = performance.now();
    await work();
    await sleep(Math.min(30_000, Math.max(every, 10 * (performance.now() - began))));
    await visible();
  }
}

export async function visible() {
  if (document.hidden)
    await new Promise((shown) =>
      document.addEventListener("visibilitychange", shown, { once: true }),
    );
}
