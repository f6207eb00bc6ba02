//! TCP's opening and closing, as an onlooker sees them who may have missed any packet.

use super::{Course, End, Progress, Stage};
use crate::ConnState;
use crate::decode::Segment;
use crate::tcp_flags::{ACK, FIN, RST, SYN};

impl Course {
    #[inline]
    pub(super) fn follow_segment(&mut self, segment: &Segment, side: usize) {
        let (flags, end) = (segment.flags, &mut self.ends[side]);
        let origin = segment.sequence.wrapping_sub(u32::from(flags & SYN == 0));
        let starts_anew = flags & SYN != 0 && origin != end.progress.origin && !end.has_closed();
        if end.stage == Stage::Silent || starts_anew {
            end.progress = Progress::starting_at(origin);
        }
        let start = end.progress.place(segment.sequence);
        self.note_flags(segment, side);
        self.note_payload(segment, side, start);
        if flags & (SYN | FIN | RST) != 0 || self.ends[side].stage == Stage::Silent {
            self.change_stage(segment, side);
        }
        if flags & (ACK | RST) == ACK {
            self.note_acknowledgement(segment.acknowledged, side ^ 1);
        }
    }

    #[inline]
    fn note_flags(&mut self, segment: &Segment, side: usize) {
        let Segment { flags, sequence, payload_length, .. } = *segment;
        let is_window_moot = self.ends[side ^ 1].stage == Stage::Closed;
        let (end, history) = (&mut self.ends[side], &mut self.history);
        // A repeated SYN, FIN or RST is news only if it has another sequence number.
        let mut add_control = |kind: usize, letter, sequence| {
            if end.control_sequences[kind].replace(sequence) != Some(sequence) {
                history.add(side, letter);
            }
        };
        match flags & (SYN | FIN | RST) {
            0 if payload_length > 0 => history.add_once(side, 'D'),
            0 if flags & ACK != 0 => history.add_once(side, 'A'),
            0 => {}
            SYN => add_control(0, if flags & ACK != 0 { 'H' } else { 'S' }, sequence),
            FIN => add_control(1, 'F', sequence.wrapping_add(payload_length)),
            RST => add_control(2, 'R', sequence),
            both if both & (FIN | RST) == FIN | RST => history.add_once(side, 'I'),
            _ => history.add_once(side, 'Q'),
        }
        if segment.window == 0 && flags & RST == 0 && !is_window_moot && end.stage != Stage::Reset {
            history.add_scaled(side, 'W', &mut end.zero_windows);
        }
    }

    #[inline]
    fn note_payload(&mut self, segment: &Segment, side: usize, start: i64) {
        let (flags, end) = (segment.flags, &mut self.ends[side]);
        // The payload of a reset is only a remark.
        let length = if flags & RST == 0 { i64::from(segment.payload_length) } else { 0 };
        let start = start + i64::from(flags & SYN != 0);
        let next = start + length + i64::from(flags & FIN != 0);
        if flags & FIN != 0 {
            end.fin = Some(start + length);
        }
        if length > 0 {
            end.progress.see(start..start + length);
        }
        if end.stage == Stage::Reset || (end.has_closed() && flags & (SYN | RST) != 0) {
        } else if next > end.progress.sent {
            end.progress.sent = next;
        } else if length > 0 {
            self.history.add_scaled(side, 'T', &mut end.repeats);
        }
    }

    #[inline]
    fn note_acknowledgement(&mut self, sequence: u32, of: usize) {
        let is_followed = |end: &End| end.was_established && end.stage != Stage::Reset;
        let (are_gaps_real, end) = (self.ends.iter().all(is_followed), &mut self.ends[of]);
        if end.stage == Stage::Silent {
            return;
        }
        end.progress.acknowledge(end.progress.place(sequence), end.fin, |length| {
            if are_gaps_real {
                self.missed_bytes += length;
                self.history.add_scaled(of, 'G', &mut end.gaps);
            }
        });
    }

    fn change_stage(&mut self, segment: &Segment, side: usize) {
        use Stage::*;
        let has = |flag| segment.flags & flag != 0;
        let [end, peer] = self.ends.get_disjoint_mut([side, side ^ 1]).expect("two sides");
        if has(SYN) {
            match (end.stage, peer.stage) {
                (Silent, SynSent) | (Silent, Established) => {
                    [&mut *end, &mut *peer].into_iter().for_each(End::establish)
                }
                (Silent, _) if side == 1 => end.establish(),
                (Silent, _) if has(ACK) => end.stage = SynAckSent,
                (Silent | Midstream, Silent) | (Silent, _) if !has(ACK) => end.stage = SynSent,
                _ => {}
            }
        }
        match (end.stage, peer.stage) {
            (Reset, _) => {}
            // After both FINs, a reset changes nothing.
            (Closed, _) if !has(RST) || peer.fin.is_some() => {}
            _ if has(RST) => end.stage = Reset,
            (_, Reset) if has(FIN) && peer.fin.is_some() => {
                (end.stage, peer.stage) = (Closed, Closed)
            }
            _ if has(FIN) => end.stage = Closed,
            // Some servers acknowledge a SYN before they answer it.
            (Silent, SynSent) if segment.payload_length == 0 => {}
            (Silent, Established) if has(ACK) => end.establish(),
            (Silent, _) => end.stage = Midstream,
            _ => {}
        }
    }

    pub(super) fn tcp_state(&self) -> ConnState {
        use Stage::*;
        let only_asked = || {
            self.history.has(0, 'S') && !"HAFGIQ".chars().any(|letter| self.history.has(0, letter))
        };
        match self.stages() {
            [SynSent | SynAckSent, Reset] => ConnState::Rej,
            [Reset, Reset] if self.payload_bytes() == [0; 2] => ConnState::Rej,
            [Silent | Midstream, Reset] => ConnState::Rstrh,
            [_, Reset] => ConnState::Rstr,
            [Reset, Silent | Midstream] if only_asked() => ConnState::Rstos0,
            [Reset, Silent | Midstream] => ConnState::Oth,
            [Reset, _] => ConnState::Rsto,
            [Closed, Closed] => ConnState::Sf,
            [Closed, Silent | Midstream] => ConnState::Sh,
            [Closed, _] => ConnState::S2,
            [Silent | Midstream, Closed] => ConnState::Shr,
            [_, Closed] => ConnState::S3,
            [SynSent, Silent] => ConnState::S0,
            [Established, Established] => ConnState::S1,
            _ => ConnState::Oth,
        }
    }
}
