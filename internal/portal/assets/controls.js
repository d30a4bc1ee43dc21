// The small behaviours of a page: local times, the brand's colour, errors beside fields, dialogs, tabs and copying.

const formats = {
  clock: new Intl.DateTimeFormat(undefined, { timeStyle: "short" }),
  full: new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", second: "2-digit" }),
};

export function localize(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = formats["clock" in time.dataset ? "clock" : "full"].format(new Date(time.dateTime));
    time.title = time.dateTime;
  }
  for (const input of root.querySelectorAll("[data-time]")) {
    const at = new Date(input.dataset.time);
    input.valueAsNumber = (Math.floor(at / 60_000) - at.getTimezoneOffset()) * 60_000;
  }
}

export function brand(color) {
  if (!color) return;
  const hex = color.length === 4 ? color.replace(/\w/g, "$&$&") : color;
  const [r, g, b] = hex.match(/\w\w/g).map((pair) => (parseInt(pair, 16) / 255) ** 2.2);
  const { style } = document.documentElement;
  style.setProperty("--brand", color);
  style.setProperty("--on-brand", 0.2126 * r + 0.7152 * g + 0.0722 * b > 0.2 ? "#111" : "#fff");
}

let toastTimer;

export function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), 4000);
}

export function clearError(form) {
  form.querySelector(".error")?.remove();
  for (const name of ["aria-invalid", "aria-describedby"]) form.querySelector(`[${name}]`)?.removeAttribute(name);
}

// The API starts a message with the field's name. Beside the field, "This" says the same.
export function showError(form, message, field = "") {
  const controls = [...form.elements].filter((control) => control.name && control.tagName !== "BUTTON");
  const control = [field, field.split(".")[0]].map((name) => controls.find((c) => c.name === name)).find(Boolean);
  const text = control?.name === field && message.startsWith(`${field} `) ? `This${message.slice(field.length)}` : message;
  const error = Object.assign(document.createElement("p"), { id: "error", className: "error", role: "alert" });
  error.textContent = text[0].toUpperCase() + text.slice(1);

  const buttons = form.querySelector(":scope > .buttons");
  if (control?.matches("fieldset")) control.append(error);
  else if (control?.matches(".field > *")) control.after(error);
  else if (buttons) buttons.before(error);
  else form.append(error);

  control?.closest("details")?.setAttribute("open", "");
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-describedby", error.id);
  (control?.querySelector("input, textarea") ?? control)?.focus();
  error.scrollIntoView({ block: "nearest" });
}

export function confirmed(title, detail, verb) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector("p").textContent = detail;
  dialog.querySelector(".danger").textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

async function copy(code) {
  try {
    await navigator.clipboard.writeText(code.textContent);
    toast("Copied");
  } catch {
    // Frames and plain HTTP are denied the clipboard, but may copy a selection.
    getSelection().selectAllChildren(code);
    toast(document.execCommand("copy") ? "Copied" : "Selected: copy it with your keyboard");
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const data = button?.dataset ?? {};
  if ("copy" in data) copy(button.parentElement.querySelector("code"));
  if ("open" in data) document.getElementById(data.open).showModal();
  if ("close" in data) button.closest("dialog").close(data.close);
  if ("skip" in data) document.querySelector("main").focus();
});

document.addEventListener("change", ({ target }) => {
  const tabs = target.closest(".tabs");
  tabs?.querySelectorAll("input").forEach((input, i) => (tabs.querySelectorAll(".panel")[i].hidden = !input.checked));
});
