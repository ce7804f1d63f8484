//! A trace in Trace Event format, or as one web page. Both are written by hand, since their time counts against the run.

use std::io::{self, Write};
use std::time::Duration;

use hashbrown::HashMap;
use tenon_trace::{Event, Step, Trace};

use crate::html::{Text, page};

/// JSON that is safe inside a `<script>` element too.
#[derive(Default)]
struct Json {
    bytes: Vec<u8>,
    scratch: String,
}

impl Json {
    fn raw(&mut self, text: &str) -> &mut Self {
        self.bytes.extend_from_slice(text.as_bytes());
        self
    }

    fn number(&mut self, before: &str, number: impl itoa::Integer) -> &mut Self {
        self.raw(before).raw(itoa::Buffer::new().format(number))
    }

    fn position(&mut self, before: &str, position: Option<usize>) -> &mut Self {
        self.number(before, position.map_or(-1, |position| position as i64))
    }

    fn microseconds(&mut self, before: &str, time: Duration) -> &mut Self {
        let mut fraction = itoa::Buffer::new();
        self.number(before, time.as_micros() as u64)
            .raw(".")
            .raw(&fraction.format(1000 + time.subsec_nanos() % 1000)[1..])
    }

    fn string(&mut self, before: &str, text: &str) -> &mut Self {
        let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\') | (byte == b'<');
        if text.bytes().fold(false, |any, byte| any | is_special(byte)) {
            self.raw(before).raw(&serde_json::Value::from(text).to_string().replace('<', "\\u003c"))
        } else {
            self.raw(before).raw("\"").raw(text).raw("\"")
        }
    }

    fn words(&mut self, before: &str, write: impl FnOnce(&mut String)) -> &mut Self {
        let mut text = std::mem::take(&mut self.scratch);
        write(&mut text);
        self.string(before, &text);
        text.clear();
        self.scratch = text;
        self
    }

    /// Writes each item, with commas between them.
    fn list<T>(
        &mut self,
        out: &mut impl Write,
        items: &[T],
        mut item: impl FnMut(&mut Self, usize, &T),
    ) -> io::Result<()> {
        for (position, value) in items.iter().enumerate() {
            item(self.raw(if position == 0 { "\n" } else { ",\n" }), position, value);
            if self.bytes.len() > 1 << 16 {
                self.flush(out)?;
            }
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&self.bytes).map(|()| self.bytes.clear())
    }
}

/// A step that never ended lasts to the end of the trace.
fn duration(trace: &Trace, event: &Event) -> Duration {
    event.duration.unwrap_or(trace.end.saturating_sub(event.start))
}

fn outcome(event: &Event) -> &'static str {
    match event.duration {
        None => "unfinished",
        Some(_) if event.failed => "failed",
        Some(_) => "",
    }
}

/// Writes a trace in the Trace Event format, which Perfetto and Chromium read.
pub fn write_trace_json(out: &mut impl Write, trace: &Trace) -> io::Result<()> {
    let json = &mut Json::default();
    json.number(r#"{"otherData":{"schema":1,"dropped":"#, trace.dropped).raw(r#"},"traceEvents":["#);
    json.list(out, &trace.threads, |json, thread, name| {
        json.number(r#"{"name":"thread_name","ph":"M","pid":1,"tid":"#, thread + 1);
        json.string(r#","args":{"name":"#, name).raw("}}");
    })?;
    json.raw(if trace.events.is_empty() { "" } else { "," });
    json.list(out, &trace.events, |json, _, event| {
        let step = Step::NAMES[event.step.number()];
        json.words(r#"{"name":"#, |out| {
            out.extend([step, " "]);
            trace.write_subject(out, event);
        });
        json.string(r#","cat":"#, step).number(r#","ph":"X","pid":1,"tid":"#, event.thread + 1);
        json.microseconds(r#","ts":"#, event.start).microseconds(r#","dur":"#, duration(trace, event));
        json.words(r#","args":{"cause":"#, |out| trace.write_cause(out, event));
        if let Some(class) = event.class.map(|class| &trace[class]) {
            json.string(r#","class":"#, &class.name).string(r#","loader":"#, &trace.loaders[class.loader].label);
            json.string(r#","source":"#, &class.source);
        }
        for (key, place) in [(r#","at":"#, event.place), (r#","caller":"#, event.caller)] {
            if let Some(place) = place {
                json.words(key, |out| trace.write_place(out, place));
            }
        }
        if !outcome(event).is_empty() {
            json.string(r#","outcome":"#, outcome(event));
        }
        json.raw("}}");
    })?;
    json.raw("\n]}\n").flush(out)
}

/// Writes a trace as a page with a timeline, the tree of loaders, the slowest initializers and a search for classes.
pub fn write_trace_html(out: &mut impl Write, trace: &Trace, program: &str) -> io::Result<()> {
    page(out, &format!("tenon trace: {program}"), include_str!("trace.css"), |out| {
        write!(out, "<h1>{}</h1>\n{}", Text(program), include_str!("trace.html"))?;
        let json = &mut Json::default();
        json.microseconds(r#"<script type="application/json" id="trace">{"end":"#, trace.end);
        json.number(r#","dropped":"#, trace.dropped).raw(r#","steps":["#);
        json.list(out, &Step::NAMES, |json, _, name| _ = json.string("", name))?;
        json.raw(r#"],"threads":["#).list(out, &trace.threads, |json, _, name| _ = json.string("", name))?;
        json.raw(r#"],"loaders":["#).list(out, &trace.loaders, |json, _, loader| {
            json.string("[", &loader.label).position(",", loader.parent).raw("]");
        })?;
        json.raw(r#"],"classes":["#).list(out, &trace.classes, |json, _, class| {
            json.string("[", &class.name).number(",", class.loader).string(",", &class.source).raw("]");
        })?;
        let texts = write_events(out, json.raw(r#"],"events":["#), trace)?;
        json.raw(r#"],"texts":["#).list(out, &texts, |json, _, text| _ = json.string("", text))?;
        json.raw("]}</script>\n").flush(out)?;
        let scripts = [include_str!("model.js"), include_str!("timeline.js"), include_str!("panels.js")];
        writeln!(out, "<script>\n\"use strict\";\n{}</script>", scripts.concat())
    })
}

/// Writes each event as eleven numbers, which `model.js` reads, and gives the texts that they index.
fn write_events(out: &mut impl Write, json: &mut Json, trace: &Trace) -> io::Result<Vec<String>> {
    let (mut texts, mut text, mut clock) = (HashMap::<String, usize>::new(), String::new(), 0);
    let mut intern = |write: &dyn Fn(&mut String)| {
        text.clear();
        write(&mut text);
        let next = texts.len() + 1;
        if text.is_empty() { 0 } else { *texts.entry_ref(&text).or_insert(next) }
    };
    let mut is_parent = vec![false; trace.events.len()];
    trace.events.iter().filter_map(|event| event.parent).for_each(|parent| is_parent[parent] = true);
    let tenths = |time: Duration| (time.as_nanos() / 100) as i64;
    json.list(out, &trace.events, |json, position, event| {
        json.number("", event.step.number()).number(",", event.thread);
        json.number(",", event.parent.map_or(0, |parent| position - parent));
        json.position(",", event.class.map(|class| class.0 as usize));
        json.number(",", tenths(event.start) - std::mem::replace(&mut clock, tenths(event.start)));
        json.number(",", tenths(duration(trace, event))).number(",", intern(&|out| trace.write_subject(out, event)));
        // Most events are resolutions that load nothing. They explain no class, so the page does without their details.
        if matches!(event.step, Step::Resolve(_)) && !is_parent[position] && outcome(event).is_empty() {
            json.raw(",0,0,0,0");
            return;
        }
        json.number(",", intern(&|out| trace.write_cause(out, event)));
        for place in [event.place, event.caller] {
            json.number(",", intern(&|out| place.into_iter().for_each(|place| trace.write_place(out, place))));
        }
        json.number(",", intern(&|out| out.push_str(outcome(event))));
    })?;
    let mut ordered = vec![String::new(); texts.len() + 1];
    texts.into_iter().for_each(|(text, index)| ordered[index] = text);
    Ok(ordered)
}
