import "./styles/base.css";

if (new URLSearchParams(location.search).has("token")) {
  document.getElementById("refused")?.removeAttribute("hidden");
} else {
  // A link followed from another site sets the cookie, but the browser holds it back until a request from here.
  void fetch("/api/stand").then((response) => response.ok && location.replace("/"));
}
