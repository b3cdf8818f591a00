//! A single-layer voxel maze without a ceiling, and a level first-person camera path through it.

use glam::{DVec2, IVec2};
use serde_json::{Value, json};

use super::generator::Generator;
use super::voxel_grid::{BlockType, VoxelGrid, iterate_grid_coordinates};

const PILLAR: u8 = b'p';
const FLOORS: [u8; 2] = *b"fg";
const WALLS: [u8; 4] = *b"bhsw";
/// The last element is the brick width and height in texels, from which the texture is generated.
const BLOCK_TYPES: [BlockType<[u32; 2]>; 7] = [
    (PILLAR, [0.85, 0.76, 0.58], [15, 10]),
    (b'f', [0.5, 0.42, 0.3], [10, 10]),
    (b'g', [0.36, 0.32, 0.27], [6, 6]),
    (b'b', [0.62, 0.17, 0.09], [10, 5]),
    (b'h', [0.1, 0.36, 0.07], [2, 2]),
    (b's', [0.2, 0.3, 0.52], [10, 6]),
    (b'w', [0.52, 0.28, 0.1], [5, 30]),
];
/// Texels along a cell's edge. It is high because walls are close to the camera.
const TEXTURE_SIZE: u32 = 30;

/// The distance between parallel walls, in cells. A room is two cells wide.
const ROOM_PITCH: i32 = 3;
const DIRECTIONS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
/// The number of segments of the camera path, each one second long.
const STEP_COUNT: usize = 24;

pub fn generate(generator: &mut Generator) -> Value {
    let maze = Maze::new(generator);
    let path = maze.generate_path(generator);
    // Jitter the room centres, so that views are not axis-aligned.
    let waypoints: Vec<_> = path
        .iter()
        .map(|room| {
            (room * ROOM_PITCH + 2).as_dvec2()
                + DVec2::new(generator.sample_range(-0.4, 0.4), generator.sample_range(-0.4, 0.4))
        })
        .collect();
    let create_keyframes = |waypoints: &[DVec2]| {
        let keyframes = waypoints
            .iter()
            .enumerate()
            .map(|(time, waypoint)| json!([time, [waypoint.x, 1.55, waypoint.y]]));
        json!({"smooth": Value::from_iter(keyframes)})
    };
    let scene = json!({
        "camera": {"perspective": {
            "position": create_keyframes(&waypoints[..=STEP_COUNT]),
            "look_at": create_keyframes(&waypoints[1..]), "fov": 50,
        }},
        "background": [0.3, 0.52, 0.88],
        "ambient": [0.42, 0.44, 0.52],
        "lights": [{"sun": {"toward": [0.62, 0.68, 0.33], "color": [0.8, 0.72, 0.58]}}],
        "effects": [],
        "occlusion": {"radius": 0.7},
    });
    let block_types = BLOCK_TYPES.map(|(character, color, brick_size)| {
        (character, color, generate_brick_texture(brick_size, generator))
    });
    maze.build_grid(generator).into_scene(&block_types, scene)
}

/// Generates a running-bond brick texture with a random shade per brick. Bricks up to 2 texels wide have no
/// joints, and resemble foliage.
fn generate_brick_texture([width, height]: [u32; 2], generator: &mut Generator) -> Vec<String> {
    let has_joints = width > 2;
    let choices: &[char] = if has_joints { &['.', '.', '-'] } else { &['.', '-', '+', '#'] };
    let shades: Vec<_> = (0..TEXTURE_SIZE * TEXTURE_SIZE).map(|_| generator.choose(choices)).collect();
    let mut generate_texel = |x: u32, y: u32| {
        let shifted_x = (x + y / height % 2 * width / 2) % TEXTURE_SIZE;
        if has_joints && (shifted_x.is_multiple_of(width) || y % height == height - 1) {
            return '#';
        }
        let shade = shades[(y / height * TEXTURE_SIZE + shifted_x / width) as usize];
        if generator.sample_range(0.0, 1.0) < 0.12 { generator.choose(&['-', '+']) } else { shade }
    };
    (0..TEXTURE_SIZE).map(|y| (0..TEXTURE_SIZE).map(|x| generate_texel(x, y)).collect()).collect()
}

/// A square grid graph of rooms, whose edges are the openings in their walls.
struct Maze {
    rooms_per_side: i32,
    /// Indexed by room, then by direction.
    openings: Vec<[bool; 4]>,
}

impl Maze {
    /// Generates a maze by randomised depth-first search, then removes more walls for long views and no dead
    /// ends.
    fn new(generator: &mut Generator) -> Self {
        let rooms_per_side = generator.scale_side_length(21, 3) as i32;
        let mut maze =
            Self { rooms_per_side, openings: vec![[false; 4]; (rooms_per_side * rooms_per_side) as usize] };
        let mut stack = vec![IVec2::ZERO];
        while let Some(&room) = stack.last() {
            let mut directions = maze.list_walls(room);
            directions.retain(|&direction| maze.count_exits(room + DIRECTIONS[direction]) == 0);
            if directions.is_empty() {
                stack.pop();
            } else {
                stack.push(maze.remove_wall(room, generator.choose(&directions)));
            }
        }
        for room in iterate_grid_coordinates(rooms_per_side, rooms_per_side).map(IVec2::from) {
            let directions = maze.list_walls(room);
            if !directions.is_empty()
                && (maze.count_exits(room) == 1 || generator.sample_range(0.0, 1.0) < 0.3)
            {
                maze.remove_wall(room, generator.choose(&directions));
            }
        }
        maze
    }

    fn get_room_index(&self, room: IVec2) -> Option<usize> {
        (room.min_element() >= 0 && room.max_element() < self.rooms_per_side)
            .then(|| (room.y * self.rooms_per_side + room.x) as usize)
    }

    fn is_open(&self, room: IVec2, direction: usize) -> bool {
        self.get_room_index(room).is_some_and(|index| self.openings[index][direction])
    }

    fn count_exits(&self, room: IVec2) -> usize {
        (0..4).filter(|&direction| self.is_open(room, direction)).count()
    }

    /// Returns the directions in which a wall separates `room` from another room.
    fn list_walls(&self, room: IVec2) -> Vec<usize> {
        (0..4)
            .filter(|&direction| {
                !self.is_open(room, direction) && self.get_room_index(room + DIRECTIONS[direction]).is_some()
            })
            .collect()
    }

    /// Removes a wall and returns the adjacent room.
    fn remove_wall(&mut self, room: IVec2, direction: usize) -> IVec2 {
        let neighbor = room + DIRECTIONS[direction];
        for (room, direction) in [(room, direction), (neighbor, (direction + 2) % 4)] {
            if let Some(index) = self.get_room_index(room) {
                self.openings[index][direction] = true;
            }
        }
        neighbor
    }

    /// Counts the rooms that are visible from `room` in `direction`.
    fn count_visible_rooms(&self, room: IVec2, direction: usize) -> usize {
        (0..).take_while(|&step| self.is_open(room + DIRECTIONS[direction] * step, direction)).count()
    }

    /// A random walk from the centre that prefers the longest line of sight and never reverses.
    fn generate_path(&self, generator: &mut Generator) -> Vec<IVec2> {
        let mut path = vec![IVec2::splat(self.rooms_per_side / 2)];
        let mut reverse_direction = None;
        for step in 0..=STEP_COUNT {
            let room = path[step];
            let directions = (0..4)
                .filter(|&direction| self.is_open(room, direction) && Some(direction) != reverse_direction);
            let direction = directions
                .max_by_key(|&direction| {
                    self.count_visible_rooms(room, direction) + generator.choose(&[0, 1])
                })
                .expect("there is no dead end");
            path.push(room + DIRECTIONS[direction]);
            reverse_direction = Some((direction + 2) % 4);
        }
        path
    }

    fn build_grid(&self, generator: &mut Generator) -> VoxelGrid {
        let side = self.rooms_per_side * ROOM_PITCH + 1;
        let mut grid = VoxelGrid::new([side, 2, side]);
        iterate_grid_coordinates(side, side).for_each(|(x, z)| {
            grid.fill([x, 0, z], [1; 3], FLOORS[usize::from(x % ROOM_PITCH == 0 || z % ROOM_PITCH == 0)])
        });
        for room in
            iterate_grid_coordinates(self.rooms_per_side + 1, self.rooms_per_side + 1).map(IVec2::from)
        {
            let corner = [room.x * ROOM_PITCH, 1, room.y * ROOM_PITCH];
            for (direction, size) in [(2, [1, 1, ROOM_PITCH]), (3, [ROOM_PITCH, 1, 1])] {
                if !self.is_open(room, direction) {
                    grid.fill(corner, size, generator.choose(&WALLS));
                }
            }
            grid.fill(corner, [1; 3], PILLAR);
        }
        grid
    }
}
