// Calls to `regkit mark`, and drafts of what it has not saved yet.

if (location.hash) {
  localStorage.token = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
}
addEventListener("hashchange", () => location.reload());
sessionStorage.page ??= String(Math.random());

export async function call(path, body) {
  let response;
  try {
    response = await fetch(`api/${path}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", Authorization: `Bearer ${localStorage.token}` },
      body: JSON.stringify({ marker: localStorage.marker ?? "", page: sessionStorage.page, ...body }),
      signal: AbortSignal.timeout(120_000),
    });
  } catch {
    throw new Error("regkit mark cannot be reached. What you typed is kept; try again.");
  }
  const reply = await response.json().catch(() => ({ error: "regkit mark failed; see its terminal." }));
  if (reply.error) throw Object.assign(new Error(reply.error), { isConflict: response.status === 409 });
  return reply;
}

export const readDraft = (name) => JSON.parse(localStorage.getItem(`draft ${name}`));
export const keepDraft = (name, draft) => localStorage.setItem(`draft ${name}`, JSON.stringify(draft));
export const dropDraft = (name) => localStorage.removeItem(`draft ${name}`);
