import { record } from "./microphone.js";

const LARGEST_UPLOAD = 200e6;
const LONGEST_RECORDING_S = 300;
const element = (id) => document.getElementById(id);
const state = document.body.classList;

let shownFile = null;
let latestRequest = null;
let stopRecording = null;
let objectUrls = [];

function say(text, failed = false) {
  element("status").textContent = text;
  element("status").classList.toggle("failed", failed);
}

function objectUrl(blob) {
  objectUrls.push(URL.createObjectURL(blob));
  return objectUrls.at(-1);
}

function downloadLink(href, name) {
  const attributes = { href, download: name, className: "button", textContent: "Download" };
  return Object.assign(document.createElement("a"), attributes);
}

const stem = (file) => file.name.replace(/\.[^.]*$/, "");

async function send(path, file) {
  if (file.size > LARGEST_UPLOAD) throw new Error(`${file.name}: larger than 200 MB. The command line has no such limit.`);
  const headers = { "X-File-Name": encodeURIComponent(file.name.toWellFormed()) };
  const response = await fetch(path, { method: "POST", headers, body: file }).catch(() => {
    throw new Error("The file could not be sent. Is it a file, and is roomprint serve still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

async function open(file) {
  const request = (latestRequest = {});
  state.add("busy");
  say(`Listening to ${file.name} …`);
  const answer = await send(`report?kind=${element("kind").value}`, file)
    .then((response) => response.json())
    .catch((error) => ({ error }));
  if (request !== latestRequest) return;

  state.remove("busy");
  objectUrls.forEach(URL.revokeObjectURL);
  objectUrls = [];
  shownFile = file;
  state.toggle("answered", !answer.error);
  say(answer.error?.message ?? "", Boolean(answer.error));
  element("save").hidden = Boolean(answer.error);
  element("report").innerHTML = answer.body ?? ""; // the server has escaped every name in it
  if (answer.error) return;
  element("save").href = objectUrl(new Blob([answer.page], { type: "text/html" }));
  element("save").download = `${stem(file)}-report.html`;
  const response = element("report").querySelector("audio");
  if (response) offerAudio(file, response);
}

function offerAudio(file, response) {
  response.after(downloadLink(response.src, `${stem(file)}-response.wav`));
  response.closest(".card").after(element("listen").content.cloneNode(true));
  const [original, enhanced, button, status] = ["original", "enhanced", "enhance", "enhance-status"].map(element);
  original.src = objectUrl(file);
  button.onclick = async () => {
    button.disabled = true;
    try {
      enhanced.src = objectUrl(await (await send("enhanced", file)).blob());
      enhanced.hidden = false;
      status.hidden = true;
      button.replaceWith(downloadLink(enhanced.src, `${stem(file)}-enhanced.wav`));
    } catch (error) {
      Object.assign(status, { textContent: error.message, hidden: false });
      button.disabled = false;
    }
  };
}

async function toggleRecording() {
  const button = element("record");
  if (stopRecording) {
    open(stopRecording());
    stopRecording = null;
  } else {
    button.disabled = true;
    try {
      stopRecording = await record(showProgress);
      say("Talk for ten seconds or more, a step or two from the microphone.");
    } catch (error) {
      say(`The microphone could not be opened: ${error.message}`, true);
    }
    button.disabled = false;
  }
  state.toggle("recording", Boolean(stopRecording));
  element("level").hidden = !stopRecording;
  button.textContent = stopRecording ? "Stop" : "Record";
}

function showProgress(seconds, levelDb) {
  element("record").textContent = `Stop at ${Math.floor(seconds)} s`;
  element("level").value = levelDb;
  if (seconds >= LONGEST_RECORDING_S) toggleRecording();
}

element("choose").onclick = () => element("file").click();
element("record").onclick = toggleRecording;
element("kind").onchange = () => shownFile && open(shownFile);
element("file").onchange = ({ target }) => {
  if (target.files.length) open(target.files[0]);
  target.value = "";
};
document.ondragover = (event) => {
  event.preventDefault();
  state.add("dragging");
};
document.ondragleave = () => state.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  state.remove("dragging");
  if (event.dataTransfer.files.length) open(event.dataTransfer.files[0]);
};
