import os
import select
import socket
from contextlib import nullcontext
from datetime import timedelta

import pytest

from examples.drive import START, set_start
from signsight import InputError, TooLargeError, UnsupportedFormatError
from signsight.picture.video import Video
from signsight.surveying.gps.clock import clock_of
from tests.programs import output_of

CONTAINERS = ["mp4", "mov", "mkv", "avi", "ts"]
REMOTE_PLAYLISTS = [
    "ffconcat version 1.0\noption safe 0\nfile {}\n",
    "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n",
    '<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static"><Period>'
    '<AdaptationSet contentType="video"><Representation><BaseURL>{}</BaseURL></Representation>'
    "</AdaptationSet></Period></MPD>",
]


def converted(source, name, *options):
    output_of("ffmpeg", "-v", "error", "-i", source, *options, source.with_name(name))
    return source.with_name(name)


def times(video, per_second=None):
    return [frame.seconds for frame in video.frames(per_second)]


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_whole_video_is_read_whole_and_a_cut_one_as_far_as_it_goes(clip, container):
    file = converted(
        clip, f"copy.{container}", "-c:v", "libx264", "-bf", 0, "-g", 4, "-movflags", "faststart"
    )
    whole = Video(file)
    assert times(whole) == pytest.approx([n / 12 for n in range(24)], abs=0.002)
    assert whole.damage is None

    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3 | 1])
    cut = Video(file)
    assert 6 < len(times(cut)) < 24
    assert "cut off" in cut.damage


def test_an_mp4_that_lost_its_index_is_refused_with_the_cause(clip):
    clip.write_bytes(clip.read_bytes()[:-2000])
    with pytest.raises(InputError, match="cut off before its index"):
        Video(clip)


def test_a_trimmed_copy_is_not_taken_for_a_cut_one(clip):
    output_of("ffmpeg", "-v", "error", "-ss", 0.9, "-i", clip, "-c", "copy", clip.with_stem("end"))
    video = Video(clip.with_stem("end"))
    assert len(times(video)) < 15
    assert video.damage is None


def test_frames_come_at_the_rate_asked_for_and_in_rgb(clip):
    frames = list(Video(clip).frames(per_second=2))
    assert [frame.seconds for frame in frames] == pytest.approx([0, 0.5, 1, 1.5])
    red, _, blue = frames[0].pixels[0, 320]
    assert blue > red + 40  # The sky.


def test_a_variable_rate_gives_true_times(clip):
    thinned = ("-vf", "select='lt(n,12)+not(mod(n,6))'", "-fps_mode", "vfr")
    video = Video(converted(clip, "thinned.mp4", *thinned))
    assert times(video)[-3:] == pytest.approx([11 / 12, 1, 1.5], abs=0.002)
    assert video.damage is None


def test_a_video_that_is_stored_sideways_comes_upright(clip):
    sideways = converted(clip, "sideways.mp4", "-vf", "transpose=cclock", "-q:v", 2)
    output_of("exiftool", "-overwrite_original", "-rotation=90", sideways)
    upright, turned = (next(Video(file).frames()).pixels.astype(int) for file in (clip, sideways))
    assert abs(upright - turned).mean() < 4


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_under_a_videos_name_opens_no_other_file(clip, script, monkeypatch):
    converted(clip, "other.ts", "-c", "copy")
    monkeypatch.chdir(clip.parent)
    monkeypatch.setenv("OPENCV_FFMPEG_CAPTURE_OPTIONS", "protocol_whitelist;file")
    clip.write_text(script)
    with pytest.raises(UnsupportedFormatError):
        Video(clip)
    assert os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] == "protocol_whitelist;file"


def test_a_playlist_is_refused_where_ffmpeg_does_not_hear_of_the_guard(clip, monkeypatch):
    """So it is on Windows."""
    converted(clip, "other.ts", "-c", "copy")
    monkeypatch.chdir(clip.parent)
    monkeypatch.setattr("signsight.picture.video._ffmpeg_options", lambda _: nullcontext())
    assert Video(clip).duration == 2
    clip.write_text("ffconcat version 1.0\nfile other.ts\n")
    with pytest.raises(UnsupportedFormatError):
        Video(clip)


def test_rough_frames_keep_their_true_times(clip):
    smooth = ("-vf", "setpts=PTS/2", "-r", 24, "-c:v", "libx264", "-bf", 3, "-b_strategy", 0)
    video = Video(converted(clip, "smooth.mp4", *smooth))
    exact = dict(video.frames())
    rough = list(video.frames(6, roughly=True))
    assert len(rough) == 6
    assert all((exact[seconds] == pixels).all() for seconds, pixels in rough)


def test_a_video_is_a_panorama_if_its_tags_and_its_shape_say_so(clip):
    sphere = converted(clip, "sphere.mp4", "-vf", "scale=640:320,setsar=1")
    assert not Video(sphere).is_panorama
    tags = ("-XMP-GSpherical:Spherical=true", "-XMP-GSpherical:ProjectionType=equirectangular")
    output_of("exiftool", "-overwrite_original", *tags, sphere, clip)
    assert Video(sphere).is_panorama
    assert not Video(clip).is_panorama


def test_a_pipe_and_an_oversized_video_are_refused(clip):
    os.mkfifo(clip.with_stem("pipe"))
    with pytest.raises(InputError, match="regular file"):
        Video(clip.with_stem("pipe"))
    with pytest.raises(TooLargeError, match="640 x 360"):
        Video(clip, max_pixels=100_000)


@pytest.mark.parametrize(
    "name", ["a.mov", "a.mkv", "2026_0614_093000_F.ts", "20260614093000.avi", "260614_093000.ts"]
)
def test_the_start_comes_from_the_header_or_else_the_name(clip, name):
    dated = ("-c", "copy", "-metadata", f"creation_time={START.isoformat()}")
    assert clock_of(Video(converted(clip, name, *dated))).start == START.timestamp()


def test_a_header_that_is_dated_by_the_end_is_seen_through(clip):
    long = converted(clip, "VID_20260614_113000.mp4", "-vf", "setpts=10*PTS", "-r", 1.2)
    set_start(long, START + timedelta(seconds=20))
    assert clock_of(Video(long)).start == pytest.approx(START.timestamp(), abs=1)


@pytest.fixture
def listener():
    """The address of a listening socket, to which nothing may have connected at the test's end."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/other.ts"
        assert not select.select([server], [], [], 0)[0]


@pytest.mark.parametrize("name", ["list.mp4", "list.ts", "list.mkv", "list.m3u8"])
@pytest.mark.parametrize("script", REMOTE_PLAYLISTS)
def test_a_playlist_of_addresses_is_refused_by_that_name(tmp_path, listener, name, script):
    (tmp_path / name).write_text(script.format(listener))
    with pytest.raises(UnsupportedFormatError, match="playlist"):
        Video(tmp_path / name)


@pytest.mark.parametrize("signature", ["<!--free-->", "RIFF    AVI ", "G" * 1000])
@pytest.mark.parametrize("script", REMOTE_PLAYLISTS)
def test_a_playlist_behind_a_videos_signature_is_refused(tmp_path, listener, signature, script):
    (tmp_path / "list.mp4").write_text(signature + script.format(listener))
    with pytest.raises(InputError):
        next(Video(tmp_path / "list.mp4").frames())


def test_an_mp4_whose_data_lies_elsewhere_is_refused(clip, listener):
    """The index is the file's last box, so it can grow without moving the frames."""
    content, location = bytearray(clip.read_bytes()), listener.encode() + b"\0"
    entry = content.rindex(b"url ")
    content[entry + 4 : entry + 8] = bytes(4) + location
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref", b"url "):
        at = content.rindex(box, 0, entry + 4) - 4
        content[at : at + 4] = (int.from_bytes(content[at : at + 4]) + len(location)).to_bytes(4)
    clip.write_bytes(content)
    with pytest.raises(UnsupportedFormatError, match="reference to other files or addresses"):
        Video(clip)


def test_each_kind_of_unreadable_video_gets_its_own_cause(clip):
    sound = clip.with_stem("sound")
    output_of("ffmpeg", "-v", "error", "-f", "lavfi", "-i", "sine=duration=0.2", sound)
    content = clip.read_bytes()
    start, end = content.index(b"mdat") + 4, content.rindex(b"moov") - 4
    index_first = converted(clip, "fast.mp4", "-c", "copy", "-movflags", "faststart").read_bytes()
    causes = {
        "is empty": b"",
        "not a video that we read": b"GIF89a",
        "only sound": sound.read_bytes(),
        "No frame .* it is damaged": content[:start] + bytes(end - start) + content[end:],
        "cut off before its first frame": index_first[: index_first.index(b"mdat") + 4],
    }
    for cause, damaged in causes.items():
        clip.write_bytes(damaged)
        with pytest.raises(InputError, match=cause):
            list(Video(clip).frames())
