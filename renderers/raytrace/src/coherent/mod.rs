//! Frustum traversal of a tile of rays with a common origin, direction or target.
//!
//! *Packet space* has its z axis along the rays. In it, each ray is the line (x, y) = (u, v) · w(z) for its own
//! constant u and v. w is 1 for parallel rays, and otherwise linear in z and 0 at the common point. In *frustum
//! space*, (u, v, z), the frustum around a 4×4 block of rays is therefore an AABB, and culling a BVH node or a
//! primitive against 16 frusta is one AABB overlap test per SIMD lane.

mod packet;
mod reduce;
mod setup;
mod sphere_queue;
mod spheres;
mod traversal;
mod triangles;

pub use packet::FrustumPacket;
