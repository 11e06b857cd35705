// Calls the management API. The token lives in this tab only.

const key = "capline-token";

export const session = {
  get token() { return sessionStorage.getItem(key); },
  start(token) { sessionStorage.setItem(key, token); },
  end() {
    sessionStorage.removeItem(key);
    dispatchEvent(new Event("signedout"));
  },
};

const refusal = (problem, status) => Object.assign(new Error(problem.message), { field: problem.field, status });

/** Makes a request. With onProgress(done, total), it reads the lines of a long one. */
export async function api(method, path, { query = {}, body, signal, onProgress, token } = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const headers = { Authorization: `Bearer ${token ?? session.token}`, Accept: onProgress ? "application/x-ndjson" : "application/json" };
  if (body) headers["Content-Type"] = "application/json";
  let response;
  try {
    // Relative, so that a proxy may serve the console under a path.
    response = await fetch(`v1/${path}?${search}`, { method, headers, signal, body: JSON.stringify(body), redirect: "error" });
  } catch {
    throw new Error("The management API does not answer. Check that policy-reeval is running.");
  }
  if (response.status === 401 && !token) session.end();
  if (!response.ok) {
    throw refusal(await response.json().catch(() => ({ message: `The server answered ${response.status}.` })), response.status);
  }
  return onProgress ? follow(response, onProgress) : response.json();
}

async function follow(response, onProgress) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { value, done } = await reader.read();
    if (done) throw new Error("The answer was cut short. Try again.");
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const { progress, result, error } of lines.map((line) => JSON.parse(line))) {
      if (error) throw refusal(error, 503);
      if (result) return result;
      onProgress(progress.done, progress.total);
    }
  }
}
