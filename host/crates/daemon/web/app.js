// Follows the address, and shows the dashboard to whoever is signed in.

import { entrance, openInvitation, openTicket, takeSecret } from "./lib/entrance.js";
import { h, useLayoutEffect } from "./lib/preact.js";
import { followAddress, place, recallRoute, rememberRoute } from "./lib/route.js";
import { session } from "./lib/session.js";
import { useStore } from "./lib/store.js";
import { Loading } from "./parts/loaded.js";
import { mount } from "./parts/mount.js";
import { Shell } from "./parts/shell.js";
import { ChoosePassword, SignIn } from "./parts/sign-in.js";

function SignedOut() {
  useLayoutEffect(rememberRoute, [useStore(place)]);
  return h(SignIn);
}

function App() {
  const { token } = useStore(session);
  const { isOpeningLink, invitation } = useStore(entrance);
  if (invitation) return h(ChoosePassword, { key: invitation.secret, invitation });
  if (isOpeningLink) return h("main", { class: "gate" }, h(Loading));
  // The key keeps one person's data and chat from the next.
  return token === null ? h(SignedOut) : h(Shell, { key: token });
}

function arrive() {
  const ticket = takeSecret("ticket");
  const invitation = takeSecret("invitation");
  if (ticket) {
    recallRoute();
    openTicket(ticket);
  } else if (invitation) {
    openInvitation(invitation);
  } else {
    entrance.update({ problem: "" });
  }
  followAddress();
}

// The browser would restore the scroll position before the view has its data.
history.scrollRestoration = "manual";
addEventListener("hashchange", arrive);
arrive();
mount(App);
