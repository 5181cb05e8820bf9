// Not a module, so that it runs before the first paint. Without a choice, the system's theme applies.
document.documentElement.dataset.theme = localStorage.getItem("picket.theme") ?? "";
