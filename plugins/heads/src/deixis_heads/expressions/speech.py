"""The English words around a description: verbs, politeness, corrections and refusals.

A request is made of listed words alone. The lists of refusals and questions need not be complete:
they only say what a sentence is that isn't a request.
"""

from deixis_heads.expressions.vocabulary import listed

# Verbs. Others are not understood, as they may mean anything.

PLACING = listed(
    """put, place, set, drop, pour, stack, throw, toss, hang, lay, stick, insert, load, store, dump,
    position, rest, stand, attach, plug, pack, tuck, pop, move, slide, push, drag, shift, transfer,
    roll"""
)
"""These need a destination, so "in the box" is one."""
CARRYING = listed("bring, take, carry, give, hand, pass, deliver, return, send, get, fetch")
"""These have a destination after a word such as "to"."""
HANDLING = listed(
    """grab, grasp, grip, pick, lift, raise, lower, hold, catch, collect, gather, retrieve, remove,
    pull, empty, swap, snag, obtain, acquire, seize, snatch, secure, nudge, discard, recycle, water,
    charge, cover, uncover, weigh, measure, heat, warm, squeeze, unscrew, unpack, unload, sort,
    arrange, straighten, pickup, pluck, extract, reach me, scoop, lend, serve, find, locate, spot,
    show, select, choose, touch, tap, press, use, open, close, shut, turn, switch, flip, rotate,
    tilt, shake, stir, fill, refill, clean, wash, rinse, wipe, dry, tidy, clear, fold, cut, slice,
    peel, unplug, inspect, check, examine, scan, read, release, follow, approach, enter, look at,
    look for, search for, point at, point to, point out, reach for, go for, get rid of, dispose of,
    get hold of, take hold of, grab hold of, take a look at, have a look at, hold on to, hold onto,
    take a picture of, take a photo of"""
)
VERBS = PLACING | CARRYING | HANDLING
PLAIN_VERBS = listed(
    """put, bring, take, carry, move, give, get, fetch, grab, grasp, pick, find, locate, retrieve,
    remove, follow, inspect, look at, look for, search for, point at, point to"""
)
"""These are verbs even with no article after them, unlike "open" in "open box"."""
SWITCHING = listed("turn, switch")
GOING = listed("go, come, move, walk, drive, head over, navigate, get over, reach over")
PARTICLES = listed("up, down, over, out, back, away, off, along, around, aside, forward, upright")

# What opens a request

BEFORE_VERB = listed(
    """can you, could you, would you, will you, may you, might you, can we, could we, shall we,
    can u, could u, let us, go ahead and, run and, reach out and, bend down and, lean over and,
    go over there and, you will need to, you will have to, do you think you might,
    is there a chance you could, is there a way you could, i do not suppose you could,
    i was wondering whether you could, i wonder whether you could, would it be okay if you could,
    can i get you to, could i get you to, can i ask you to, could i ask you to, may i ask you to,
    i am going to ask you to, be a pal and, have a moment to, manage to, go ahead, go on and,
    try to, try and, help me, help me to, i want you to, i need you to, i would like you to,
    i would like for you to, i would love you to, we need you to, we want you to,
    i am going to need you to, i am asking you to, you need to, you have to, you should, you must,
    we need to, do you think you could, do you think you can, think you could,
    do you suppose you could, i wonder if you could, i was wondering if you could,
    i am wondering if you could, i was hoping you could, i hope you can, any chance you could,
    any chance you can, is there any chance you could, is there any way you could, maybe you could,
    maybe you can, perhaps you could, if you could, see if you can, be able to, be willing to,
    be so kind as to, be so kind to, be kind enough to, be so kind and, be a dear and, be sure to,
    is it possible to, is it possible for you to, would it be possible to,
    would it be possible for you to, why do not you, will not you please, how about you,
    how about we, do me a favor and, do me a favour and, do me a favor, do me a favour,
    make sure to, make sure you, do not forget to, remember to, feel free to, time to, hurry up and,
    care to"""
)
BEFORE_ING = listed(
    """would you mind, do you mind, mind, how about, what about, try, start, can you help me by,
    could you help me by, help me by, can you try, could you try, would you be okay with,
    how do you feel about"""
)
BEFORE_PAST = listed(
    """it would be great if you, it would be nice if you, would it be okay if you,
    it would be lovely if you, it would be wonderful if you, it would be awesome if you,
    it would be amazing if you, it would really help if you, i would really appreciate it if you,
    i would really like it if you, i would be happy if you, would you mind if you,
    it would help if you, it would be helpful if you, it would be good if you,
    i would appreciate it if you, i would appreciate if you, i would love it if you,
    i would like it if you, i would be grateful if you, i would be glad if you"""
)
WISHES = listed(
    """want, need, would like, would love, would prefer, would rather have, would appreciate,
    will have, will take, will need, could use, could do with, am looking for, am going to need,
    require, am after, choose, would choose, will go with, need to have, need to borrow,
    want to borrow, would like to borrow, would love to have, want to have, want to see,
    would like to have, would like to see, would like to get, said, asked for"""
)
"""After "I" or "we"."""
HAVING = listed("have, get, see, borrow, trouble you for, ask you for, ask for")
"""After "can I"."""
ASKING_FOR = listed(
    """let me have, let me see, let us have, how about, what about, what i want is, what i need is,
    all i need is, all i want is, the one i want is, the one i need is, any chance of,
    any chance i could have, any chance i could get, is it possible to have,
    would it be possible to have"""
)
WISHED_FOR = listed(
    """would be great, would be nice, would be lovely, would be good, would be perfect, will do,
    is what i want, is what i need, is the one i want, is the one i need"""
)

# What may stand anywhere

POLITE = listed(
    """please, pls, plz, kindly, thanks, thank you, thanks a lot, thanks so much, thank you so much,
    thank you very much, many thanks, cheers, for me, for us, if you can, if you could,
    if you would, if you will, if you please, if you do not mind, if you would not mind,
    if possible, if that is okay, if that is ok, if it is not too much trouble, when you can,
    whenever you can, whenever you are ready, if you have a moment, if you have a second,
    if you get a chance, if it is no trouble, if that is alright, if that is all right,
    thanks in advance, when you are ready, when you get a chance, when you have a moment,
    when you have a second, when you have a minute"""
)
FILLERS = POLITE | listed(
    """hey, hi, hello, hi there, hey there, hello there, good morning, excuse me, pardon me, sorry,
    sorry to bother you, robot, buddy, mate, pal, dear, sweetie, good robot, quite, very much,
    nice and slow, with your hand, with your left hand, with your right hand, with both hands,
    with your gripper, with your left arm, with your right arm, ok, okay, alright, all right, oh,
    ah, ooh, well, so, yes, yeah, yep, and, but, then, also, too, as well, now, right now,
    right away, at once, just, actually, maybe, perhaps, possibly, really, basically, anyway,
    you know, let us see, i think, i guess, again, instead, finally, after that, quick, quickly,
    real quick, asap, as soon as possible, as soon as you can, immediately, slowly, carefully,
    gently, very slowly, very carefully, very gently, for a second, for a sec, for a moment,
    for a minute, for a bit, one more time"""
)
INTERJECTIONS = listed(
    "right, good, great, nice, cool, perfect, fine, sure, like, first, next, here"
)
"""Fillers if a pause or a request follows."""
TAGS = listed("will you, would you, can you, could you")
"""Fillers at the end."""
CORRECTIONS = listed(
    """no, nope, wait, sorry, oops, actually, i mean, i meant, or rather, rather, make that,
    scratch that, correction, hold on, hang on, on second thought, on second thoughts, my bad"""
)
REASONS = listed("so i can, so that i can, so we can, so that we can, because, since")
ASIDES = listed(
    """look, listen, i need it, i need them, i want it, i can not reach, i can not reach it,
    i can not reach them, i can not get up, that would be great, that is all, be careful, be gentle,
    careful, hurry, hurry up, do not drop it, do not spill it, do not break it, do not spill,
    without spilling it, without spilling, without dropping it, i am thirsty, i am hungry,
    i am ready"""
)
"""They leave a request as it is."""
INTRODUCTIONS = listed(
    """see, you see, do you see, can you see, i see, there is, there are, i dropped, i have dropped,
    i left, i lost, i forgot, i can not reach, i can not find, i am done with"""
)
"""They name what "it" means in a request that follows."""

# What makes a sentence no request

REFUSALS = listed(
    """do not, never, must not, should not, may not, shall not, not to, not allowed, no need,
    no more, no longer want, no longer need, i do not want, i do not need, we do not want,
    we do not need, i would rather you did not, under no circumstances, nobody should, easy with,
    go easy, stop, quit, avoid, ignore, skip, leave, forget, forget about, cancel, refrain,
    refrain from, beware, beware of, watch out, watch out for, look out, look out for, careful,
    careful with, careful of, be careful, take care, keep, keep off, keep away, stay, stay away,
    stay off, stays, steer clear, hands off, paws off, back off, back away, get off, get away,
    move away, step away, go around, hold off, hold back, give up, pass on, pass up, put off,
    lay off, let go, take your hand, take your hands, get your hand, get your hands,
    remove your hand, off limits, forbidden, prohibited, banned, neither, none"""
)
WARNINGS = listed("mind, watch, spare, guard, protect")
"""Refusals if an object follows, as in "mind the vase"."""
WITHDRAWALS = listed(
    """never mind, nevermind, forget it, forget that, cancel that, just kidding, kidding, joking,
    i take that back, i changed my mind, not really, no thanks, no thank you"""
)
IDIOMS = listed(
    """take your time, take it easy, take a break, take a seat, take five, give me a second,
    give me a sec, give me a moment, give me a minute, give me a break, give me a hand, one moment,
    one second, one sec, one minute, a moment, a second, a minute, i need help, i need a break,
    i need a hand, get it together, get lost, come on, go on, hold it, hold still, good job,
    well done, all done, all good, all set, how about that, what about it, big deal, bye"""
)
"""They look like requests or descriptions, and name no object."""
COMMENTS = listed("thanks for, thank you for, sorry about, sorry for, good job with")
ASKING = listed("what, where, when, why, how, who, whom, whose, which, tell me, i wonder, any idea")
AUXILIARIES = listed(
    """is, are, am, was, were, be, been, do, does, did, has, have, had, can, could, will, would,
    shall, should, may, might, must"""
)
SUBJECTS = listed("i, we, you, he, she, they, someone, somebody, anyone, anybody, everyone")
OPINIONS = listed(
    """nice, good, great, lovely, beautiful, pretty, cute, cool, awesome, amazing, wonderful, fine,
    excellent, perfect, delicious, tasty, yummy, bad, wrong, ugly, stupid, terrible, awful, poor,
    interesting, funny, weird, damn, such, wow, enough, dangerous"""
)
"""With no article, "nice mug" is a remark."""
STATIVE_VERBS = listed(
    "needs, wants, looks, seems, costs, means, smells, tastes, works, fits, feels, sounds, likes"
)
"""After a noun these are verbs, and the following are nouns, whatever their counts suggest."""
PLURAL_NOUNS = listed(
    """bears, blinds, blocks, boards, bowls, brushes, clamps, clips, clocks, combs, controls,
    covers, creams, dresses, drills, drinks, frames, fries, hammers, handles, hooks, locks, matches,
    mixes, monitors, mugs, nails, packs, pads, pins, plants, plugs, racks, rags, rolls, saws,
    scoops, screens, screws, signs, slices, sprays, stamps, sticks, switches, tacks, tags, ties,
    trains, treats, watches, wipes, wires, wraps, wrenches"""
)
TIMES = listed(
    """later, soon, today, tomorrow, tonight, yesterday, noon, midnight, morning, afternoon,
    evening, night, week, weekend, month, year, hour, hours, minute, minutes, seconds, while,
    monday, tuesday, wednesday, thursday, friday, saturday, sunday, o'clock, pm, dinnertime,
    bedtime, future, signal, command, cue, request, count, theory, dreams, peril, risk,
    circumstances, case of, event of"""
)
"""A robot can't wait for these, so no name ends with one."""
FUNCTION_WORDS = listed(
    """it, them, him, me, us, myself, yourself, itself, mine, yours, hers, ours, theirs, here,
    there, if, unless, until, till, before, after, once, whenever, whether, although, though, only,
    about, without, between, both, all, each, every, either, everything, nothing, already, still,
    yet, anymore, always, ever, let, alone, none, neither, nowhere, 's, up, down, out, away, nah"""
)
FOREIGN = listed(
    """der, die, das, den, dem, mir, mich, da, hier, ein, eine, nicht, bitte, gib, la, le, les, el,
    los, las, un, una, une, de, du, des, mi, moi, mon, ma, ton, ta, ce, ca, ne, pas, dame, por, con,
    sin, il, lo, di, het, dat, si, oui, ja, nein, merci, gracias, prego, toma, ese, esa, eso"""
)
"""Common words of other languages that an English dictionary may list too."""
