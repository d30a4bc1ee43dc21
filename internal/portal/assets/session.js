// Keeps this tab's token: a link's under the name of its workspace, and the admin key under OPERATOR.

const { workspace } = document.documentElement.dataset;
const OPERATOR = "operator";
// A site that frames the portal never gets to steer the operator's session.
const names = [workspace && `w/${workspace}`, window === top && OPERATOR].filter(Boolean);

// A frame may be denied storage. Its token then lasts as long as the document, which is never reloaded within a workspace.
let storage = {};
try {
  storage = sessionStorage;
} catch {}

const heldName = () => names.find((name) => storage[name]);

export const token = () => storage[heldName()];

export function keep(value, name = names[0]) {
  storage[name] = value;
}

export function forget() {
  delete storage[heldName()];
}

// A page opened in a new tab starts with no token, so it asks the tab that it came from.
const tabs = new BroadcastChannel("hookline");
let answered;

export function borrow() {
  tabs.postMessage({ want: names });
  return new Promise((resolve) => {
    answered = resolve;
    setTimeout(resolve, 300);
  }).then(() => (answered = undefined));
}

export function signOut() {
  delete storage[OPERATOR];
  tabs.postMessage({ signOut: true });
}

tabs.onmessage = ({ data }) => {
  const wanted = data.want?.find((name) => storage[name]);
  if (wanted) tabs.postMessage({ name: wanted, value: storage[wanted] });
  if (answered && names.includes(data.name)) answered(keep(data.value, data.name));
  if (data.signOut && storage[OPERATOR]) {
    delete storage[OPERATOR];
    location.reload();
  }
};
