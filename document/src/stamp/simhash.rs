//! A 64-bit similarity hash over pairs of neighbouring words.

/// The simhash in hex, and the number of words.
pub(super) fn of<'a>(lines: impl Iterator<Item = &'a str>) -> (String, usize) {
    // `lanes[i]` holds eight one-byte counters, for bits i, i + 8, and so on. They spill before they overflow.
    let (mut lanes, mut ones) = ([0u64; 8], [0usize; 64]);
    let mut spill = |lanes: &mut [u64; 8]| {
        for (bit, count) in ones.iter_mut().enumerate() {
            *count += usize::from(lanes[bit % 8].to_le_bytes()[bit / 8]);
        }
        *lanes = [0; 8];
    };
    let (mut words, mut previous) = (0usize, 0u64);
    for word in lines.flat_map(str::split_ascii_whitespace) {
        let hash = fnv1a(word);
        let feature = mix(std::mem::replace(&mut previous, hash).rotate_left(1) ^ hash);
        for (shift, lane) in lanes.iter_mut().enumerate() {
            *lane += (feature >> shift) & 0x0101_0101_0101_0101;
        }
        words += 1;
        if words.is_multiple_of(255) {
            spill(&mut lanes);
        }
    }
    spill(&mut lanes);
    let bits = ones.iter().enumerate().fold(0u64, |bits, (bit, count)| bits | u64::from(count * 2 > words) << bit);
    (format!("{bits:016x}"), words)
}

fn fnv1a(word: &str) -> u64 {
    word.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

/// The finaliser of SplitMix64.
fn mix(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}
