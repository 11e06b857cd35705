// The dialog in which a policy or a package is changed. Nothing is saved before its preview has been shown.

import { api } from "./api.js";
import { button, failure, figures, form, h, notice, results, soft, submit } from "./dom.js";
import { counted, number, percent } from "./format.js";

/**
 * Edits item, or makes a new one. Of kind it uses: noun; name(item); phrase(description),
 * which fits the server's words into a sentence; fields(item) and read(values), to and from the form;
 * identify(item), the fields that name it; and request(method, item).
 */
export function openEditor(pageSignal, kind, item, onSaved) {
  const closed = new AbortController();
  const outcome = results(AbortSignal.any([pageSignal, closed.signal]));
  const main = submit("Preview");
  // What the main button does next: nothing while it is busy.
  let next = preview;

  function offer(text, action, danger = false) {
    next = action;
    main.textContent = text;
    main.classList.toggle("danger", danger);
    main.ariaDisabled = action ? null : "true";
  }

  function reset() {
    outcome.clear();
    offer("Preview", preview);
  }

  function preview(values) {
    // A field that the form does not show keeps its value.
    const edited = { ...item, ...kind.read(values) };
    propose("PUT", edited, { kind: `put_${kind.noun}`, ...kind.identify(edited), [kind.noun]: edited });
  }

  function propose(method, target, change, exact = false) {
    const verb = method === "PUT" ? "Save" : "Delete";
    const confirm = (text) => offer(text, () => save(method, target), method === "DELETE");
    offer("Preview", null);
    outcome.show(async (signal, onProgress) => {
      try {
        const effect = await api("POST", "preview", { query: { exact }, body: { changes: [change] }, signal, onProgress });
        signal.throwIfAborted();
        confirm(`${verb} ${kind.noun}`);
        main.focus();
        return [summaryOf(kind, effect.descriptions[0]), effectOf(effect, () => propose(method, target, change, true))];
      } catch (error) {
        signal.throwIfAborted();
        // A change needs only Kafka, so it must stay possible while Valkey is away.
        if (error.status === 503) confirm(`${verb} without a preview`);
        else offer("Preview", preview);
        throw error;
      }
    }, editor);
  }

  async function save(method, target) {
    offer(main.textContent, null);
    try {
      const { revision, changed } = await kind.request(method, target);
      dialog.close();
      onSaved(changed ? `${method === "PUT" ? "Saved" : "Deleted"} ${kind.name(target)} as revision ${revision}.` : `${kind.name(target)} was already so.`);
    } catch (error) {
      reset();
      outcome.append(failure(error, editor));
    }
  }

  const remove = () => propose("DELETE", item, { kind: `delete_${kind.noun}`, ...kind.identify(item) });
  const editor = form((values) => next?.(values),
    h("h2", { id: "editor-title" }, `${item ? "Edit" : "New"} ${kind.noun}`), kind.fields(item), outcome,
    h("div", { class: "actions" }, item && button("Delete…", remove, "quiet danger"), button("Cancel", () => dialog.close()), main));
  editor.addEventListener("input", reset);

  const dialog = h("dialog", {
    "aria-labelledby": "editor-title",
    onclose() {
      closed.abort();
      dialog.remove();
    },
  }, editor);
  document.querySelector("main").append(dialog);
  dialog.showModal();
  editor.querySelector(":is(input, textarea):not([readonly])").focus();
}

function summaryOf(kind, { before, after }) {
  const words = (description) => h("strong", {}, kind.phrase(description));
  if (!after) return h("p", {}, "This deletes ", words(before), ".");
  if (before === after) return null;
  return before ? h("p", {}, "This replaces ", words(before), " with ", words(after), ".") : h("p", {}, "This creates ", words(after), ".");
}

function effectOf(preview, readEveryone) {
  if (preview.labels_touched === 0) return notice("good", "This touches no label with an active policy, so nobody's caps change.");
  if (preview.exact && preview.identities.value === 0) return notice("good", "No impressions are affected, so nobody's caps change now.");
  const figure = (name, { value, margin }) => ({ name, value: number(value), detail: !preview.exact && `± ${number(margin)}` });
  const among = counted(preview.identities.value, "identity", "identities");
  return [
    figures(figure("Newly capped", preview.newly_capped), figure("Freed", preview.freed), figure("Capped longer", preview.longer), figure("Capped shorter", preview.shorter)),
    preview.strict && figures(figure("Offered fewer packages", preview.fewer_offers), figure("Offered more packages", preview.more_offers)),
    preview.exact ? soft(`Exact, among ${among}.`)
      : soft(`Estimated from a sample of ${percent(preview.sampled, 1)} of about ${among}. `, button("Read everyone", readEveryone, "quiet")),
  ];
}
