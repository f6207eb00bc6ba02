//! Pairs HTTP requests with their responses, for a subscriber.

use std::collections::VecDeque;

use super::body::Body;
use super::head::{self, Entity, RequestLine};
use super::messages::{Framing, Piece};
use crate::inspect::{Analyzer, Backlog, Context, MALFORMED, Role, Stop};
use crate::transcript::{Detail, File, Http};

/// With more requests unanswered, the oldest is reported as it is.
const MAX_PENDING: usize = 100;
/// An exchange lists this many of a body's files. All are reported on their own.
const MAX_LISTED_FILES: usize = 15;

#[derive(Default)]
pub(crate) struct Exchanges {
    backlogs: [Backlog; 2],
    dialogue: Dialogue,
}

#[derive(Default)]
struct Dialogue {
    directions: [Direction; 2],
    /// With their times, in order of depth.
    pending: VecDeque<(u64, Http)>,
    begun: u64,
    files: u64,
}

#[derive(Default)]
struct Direction {
    framing: Framing,
    /// How many of its messages have ended, interim responses apart.
    ended: u64,
    entity: Entity,
    /// With the time at which it began.
    body: Option<(u64, Body)>,
    /// The other direction is still worth reading.
    is_broken: bool,
}

impl Analyzer for Exchanges {
    fn listens_to(&self, from: Role) -> bool {
        !self.dialogue.directions[from as usize].is_broken
    }

    fn read(&mut self, from: Role, bytes: &[u8], context: &mut Context<'_>) -> Result<(), Stop> {
        let outcome = self.backlogs[from as usize]
            .feed(bytes, |unread| self.dialogue.read(from, unread, context));
        self.contain(from, outcome, context)
    }

    fn skip(&mut self, from: Role, length: u64, context: &mut Context<'_>) -> Result<(), Stop> {
        let direction = &mut self.dialogue.directions[from as usize];
        let outcome = direction.framing.pass_body(length).and_then(|()| {
            self.dialogue.body(from, context).skip(length);
            self.dialogue.settle(from, context)
        });
        self.contain(from, outcome, context)
    }

    fn finish(&mut self, context: &mut Context<'_>) {
        self.dialogue.end_body(Role::Client, context);
        self.dialogue.end_body(Role::Server, context);
        while !self.dialogue.pending.is_empty() {
            self.dialogue.report_oldest(context);
        }
    }

    fn buffered(&self) -> usize {
        let bodies = self.dialogue.directions.iter().flat_map(|direction| &direction.body);
        self.backlogs.iter().map(Backlog::buffered).sum::<usize>()
            + bodies.map(|(_, body)| body.buffered()).sum::<usize>()
            + self.dialogue.pending.iter().map(|(_, http)| size(http)).sum::<usize>()
    }
}

impl Exchanges {
    /// A fault ends its own direction, and the analyzer only with the second.
    fn contain(
        &mut self,
        from: Role,
        outcome: Result<(), Stop>,
        context: &mut Context<'_>,
    ) -> Result<(), Stop> {
        let Err(fault @ Stop::Failed(_)) = outcome else { return outcome };
        self.dialogue.directions[from as usize].is_broken = true;
        self.backlogs[from as usize] = Backlog::default();
        self.dialogue.end_body(from, context);
        if self.dialogue.directions[from.peer() as usize].is_broken {
            return outcome;
        }
        context.count(fault);
        Ok(())
    }
}

/// About the bytes that an exchange takes while it waits.
fn size(http: &Http) -> usize {
    let Http { method, host, uri, referrer, user_agent, origin, username, version, .. } = http;
    let texts = [method, host, uri, referrer, user_agent, origin, username, version];
    let reasons =
        [&http.status, &http.interim_status].into_iter().flatten().map(|status| &status.1);
    let files = http.bodies.iter().flat_map(|body| &body.files);
    let names = files.clone().flat_map(|file| &file.name);
    let text_bytes: usize =
        texts.into_iter().flatten().chain(reasons).chain(names).map(Vec::len).sum();
    size_of::<Http>() + files.count() * size_of::<File>() + text_bytes
}

impl Dialogue {
    fn read(
        &mut self,
        from: Role,
        unread: &[u8],
        context: &mut Context<'_>,
    ) -> Result<usize, Stop> {
        let Some((piece, length)) = self.directions[from as usize].framing.next(unread)? else {
            return Ok(0);
        };
        match (from, piece) {
            (Role::Client, Piece::StartLine(line)) => self.begin_request(line, context)?,
            (Role::Server, Piece::StartLine(line)) => self.begin_response(line, context)?,
            (_, Piece::Header(line)) => self.note_header(from, line),
            (_, Piece::EndOfHeaders) => self.end_headers(from)?,
            (_, Piece::Body(bytes)) => self.body(from, context).write(bytes)?,
            (_, Piece::Nothing) => {}
        }
        self.settle(from, context).map(|()| length)
    }

    fn begin_request(&mut self, line: &[u8], context: &mut Context<'_>) -> Result<(), Stop> {
        let request = RequestLine::parse(line).ok_or(MALFORMED)?;
        let is_next_answered = self.directions[0].ended == self.directions[1].ended;
        let Some(http) = self.begin(Role::Client, context) else { return Ok(()) };
        (http.method, http.uri) = (Some(head::kept(request.method)), Some(request.uri()));
        if !request.has_version && is_next_answered {
            // In HTTP/0.9 the response is a bare body.
            (http.version, http.status) = (Some(b"0.9".into()), Some((0, Vec::new())));
            self.directions[1].framing = Framing::UntilClose;
        }
        Ok(())
    }

    fn begin_response(&mut self, line: &[u8], context: &mut Context<'_>) -> Result<(), Stop> {
        let (version, code, reason) = head::status_line(line).ok_or(MALFORMED)?;
        let Some(http) = self.begin(Role::Server, context) else { return Ok(()) };
        (http.version, http.status) = (Some(head::kept(version)), Some((code, head::kept(reason))));
        if (100..200).contains(&code) {
            http.interim_status = http.status.clone();
        }
        Ok(())
    }

    fn note_header(&mut self, from: Role, line: &[u8]) {
        let Some((name, value)) = head::header(line) else { return };
        self.directions[from as usize].entity.note_header(&name, value);
        if let Some(http) = self.current(from).filter(|_| from == Role::Client) {
            head::note_request_header(http, &name, value);
        }
    }

    fn end_headers(&mut self, from: Role) -> Result<(), Stop> {
        let http = self
            .current(from)
            .map(|http| (http.method.clone(), http.status.as_ref().map(|status| status.0)));
        let (method, code) = http.unwrap_or_default();
        let direction = &mut self.directions[from as usize];
        direction.framing = match (from, method.as_deref(), code) {
            (Role::Client, ..) => Framing::of_body(&direction.entity, Framing::Complete),
            // What follows is another protocol.
            (_, _, Some(101)) | (_, Some(b"CONNECT"), Some(200..300)) => return Err(Stop::Done),
            (_, _, Some(100..200)) => {
                direction.entity = Entity::default();
                Framing::StartLine
            }
            (_, _, Some(204 | 304)) | (_, Some(b"HEAD"), _) => Framing::Complete,
            _ => Framing::of_body(&direction.entity, Framing::UntilClose),
        };
        Ok(())
    }

    /// Reports the files, the message and the exchanges that have just ended.
    fn settle(&mut self, from: Role, context: &mut Context<'_>) -> Result<(), Stop> {
        if let Some((start_us, body)) = &mut self.directions[from as usize].body {
            let (start_us, files) = (*start_us, std::mem::take(&mut body.files));
            files.into_iter().for_each(|file| self.report_file(from, start_us, file, context));
        }
        if self.directions[from as usize].framing == Framing::Complete {
            self.end_body(from, context);
            let direction = &mut self.directions[from as usize];
            *direction = Direction { ended: direction.ended + 1, ..Direction::default() };
            let ended = self.directions[0].ended.min(self.directions[1].ended);
            while self.pending.front().is_some_and(|(_, http)| http.depth <= ended) {
                self.report_oldest(context);
            }
        }
        Ok(())
    }

    fn body(&mut self, from: Role, context: &Context<'_>) -> &mut Body {
        let Direction { body, entity, .. } = &mut self.directions[from as usize];
        &mut body.get_or_insert_with(|| (context.time_us, Body::new(entity))).1
    }

    fn end_body(&mut self, from: Role, context: &mut Context<'_>) {
        let direction = &mut self.directions[from as usize];
        let Some((start_us, body)) = direction.body.take() else { return };
        let has_ended = !direction.is_broken
            && matches!(direction.framing, Framing::Complete | Framing::UntilClose);
        self.current(from)
            .into_iter()
            .for_each(|http| http.bodies[from as usize].length = body.length);
        body.finish(has_ended)
            .into_iter()
            .for_each(|file| self.report_file(from, start_us, file, context));
    }

    /// The exchange of the message that begins, which is new unless the peer began it.
    fn begin(&mut self, from: Role, context: &mut Context<'_>) -> Option<&mut Http> {
        if self.directions[from as usize].ended == self.begun {
            if self.pending.len() == MAX_PENDING {
                self.report_oldest(context);
            }
            self.begun += 1;
            self.pending
                .push_back((context.time_us, Http { depth: self.begun, ..Http::default() }));
        }
        self.current(from)
    }

    /// `None` if it has been reported early.
    fn current(&mut self, from: Role) -> Option<&mut Http> {
        let place = (self.directions[from as usize].ended + 1)
            .checked_sub(self.pending.front()?.1.depth)?;
        self.pending.get_mut(place as usize).map(|(_, http)| http)
    }

    fn report_file(&mut self, from: Role, start_us: u64, file: File, context: &mut Context<'_>) {
        self.files += 1;
        let duration_us = context.time_us.saturating_sub(start_us);
        let file =
            File { number: self.files, is_clients: from == Role::Client, duration_us, ..file };
        let listed = self.current(from).map(|http| &mut http.bodies[from as usize].files);
        if let Some(listed) = listed.filter(|listed| listed.len() < MAX_LISTED_FILES) {
            listed.push(file.clone());
        }
        context.report(start_us, Detail::File(file));
    }

    fn report_oldest(&mut self, context: &mut Context<'_>) {
        if let Some((time_us, http)) = self.pending.pop_front() {
            context.report(time_us, Detail::Http(Box::new(http)));
        }
    }
}
